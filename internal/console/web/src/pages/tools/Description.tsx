import type { JSX } from "preact";
import { asText, type Scope } from "./rule";

/** Starts from the inherited text, and leaves the rule once it is that text again. */
export function Description({ scope, inherited, label }: { scope: Scope; inherited: string; label?: string }): JSX.Element {
  const type = (text: string): void => scope.change({ path: ["description"], value: text === inherited ? undefined : text });
  const own = scope.get("description");
  return (
    <textarea
      class={own === undefined ? undefined : "overridden"} aria-label={label} rows={1} placeholder="No description"
      value={asText(own ?? inherited)} onInput={(event) => type(event.currentTarget.value)}
    />
  );
}
