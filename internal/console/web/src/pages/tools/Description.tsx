import type { JSX } from "preact";
import { Icon } from "../../ui/Icon";
import { asText, type Scope } from "./rule";

/** Starts from the inherited text, and leaves the rule once it is that text again. */
export function Description({ scope, inherited, label }: { scope: Scope; inherited: string; label: string }): JSX.Element {
  const type = (text: string): void => scope.change({ path: ["description"], value: text === inherited ? undefined : text });
  const own = scope.get("description");
  return (
    <div class="tool-description">
      <textarea
        class={own === undefined ? undefined : "overridden"} aria-label={label} rows={1} placeholder="No description"
        value={asText(own ?? inherited)} onInput={(event) => type(event.currentTarget.value)}
      />
      {own !== undefined && (
        <button type="button" class="quiet" title="Use the original text" aria-label={`${label}: use the original text`} onClick={() => type(inherited)}><Icon name="restart" /></button>
      )}
    </div>
  );
}
