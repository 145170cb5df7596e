import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { formatCount } from "../../format";
import { revealInvisible } from "../../ui/code";
import { useRowsInSight } from "../../ui/useRowsInSight";

export interface Choice {
  id: string;
  name: string;
  note: string;
}

/** As in try.css. Only the rows in sight are rendered. */
const rowHeight = 48;

/** Choices whose name has every word come before those that need their note for it. */
function matching(choices: Choice[], search: string): Choice[] {
  const words = search.toLowerCase().split(/\s+/);
  const has = (text: string): boolean => words.every((word) => text.toLowerCase().includes(word));
  return [...new Set([...choices.filter(({ name }) => has(name)), ...choices.filter(({ id, name, note }) => has(`${id} ${name} ${note}`))])];
}

/** A searchable list. Arrows move through it. Enter chooses the first match, or goes on to the chosen one's form. */
export function Picker({ noun, choices, chosen, onChoose }: {
  noun: string;
  choices: Choice[];
  chosen: string;
  onChoose: (id: string, how: { replace: boolean }) => void;
}): JSX.Element {
  const [search, setSearch] = useState("");
  const found = useMemo(() => matching(choices, search), [choices, search]);
  const at = found.findIndex(({ id }) => id === chosen);
  const { box, style, first, drawn, isSelectedDrawn } = useRowsInSight(found, rowHeight, at);

  const onKeyDown = (event: KeyboardEvent): void => {
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Enter: Math.max(at, 0) }[event.key];
    if (to === undefined || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (found[to] && to !== at) onChoose(found[to].id, { replace: at >= 0 });
    else if (event.key === "Enter") document.querySelector<HTMLElement>(".request :is(.member :is(input, textarea, select, button), [type=submit])")?.focus();
  };
  const active = isSelectedDrawn ? `choice-${at}` : undefined;
  return (
    <div class="card picker">
      <input
        type="search" aria-label={`Search ${noun}`} aria-controls="choices" aria-activedescendant={active} value={search}
        placeholder={`Search ${formatCount(choices.length)} ${noun}`} onInput={(event) => setSearch(event.currentTarget.value)} onKeyDown={onKeyDown}
      />
      {found.length === 0 && <p class="empty">Nothing matches.</p>}
      <div
        id="choices" {...box} role="listbox" tabIndex={0} aria-label={noun} aria-activedescendant={active} hidden={found.length === 0}
        onKeyDown={onKeyDown}
      >
        <div style={style}>
          {drawn.map(({ id, name, note }, index) => (
            <div
              key={id} id={`choice-${first + index}`} role="option" aria-selected={id === chosen} aria-setsize={found.length} aria-posinset={first + index + 1}
              title={name} onClick={() => onChoose(id, { replace: false })}
            >
              <span class="clip mono">{revealInvisible(name)}</span>
              <span class="clip muted small">{revealInvisible(note.slice(0, 120))}</span>
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}
