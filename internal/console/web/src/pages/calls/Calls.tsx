import type { JSX } from "preact";
import { Page } from "../../ui/layout";

export function Calls(): JSX.Element {
  return <Page title="Calls" />;
}
