import type { JSX } from "preact";
import { Page } from "../../ui/layout";

export function TryIt(): JSX.Element {
  return <Page title="Try" />;
}
