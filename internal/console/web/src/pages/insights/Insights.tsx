import type { JSX } from "preact";
import { Page } from "../../ui/layout";

export function Insights(): JSX.Element {
  return <Page title="Insights" />;
}
