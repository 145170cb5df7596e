import type { JSX } from "preact";
import { Page } from "../../ui/layout";

export function Tools(): JSX.Element {
  return <Page title="Tools" />;
}
