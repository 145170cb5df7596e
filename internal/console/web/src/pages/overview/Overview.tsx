import type { JSX } from "preact";
import { Page } from "../../ui/layout";

export function Overview(): JSX.Element {
  return <Page title="Overview" />;
}
