import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { formatCount } from "../../format";
import { setQuery, useRoute } from "../../router";
import { Empty } from "../../ui/layout";
import type { Drafts } from "./drafts";
import { type Row, search } from "./rows";
import { VirtualList } from "./VirtualList";

const filters: [name: string, title: string, keeps: (row: Row, drafts: Drafts) => boolean][] = [
  ["edited", "Edited", (row) => row.edited],
  ["findings", "Findings", (row) => row.findings > 0],
  ["withheld", "Withheld", (row) => !row.offered],
  ["changed", "Changed", (row) => row.changed],
  ["unsaved", "Unsaved", (row, drafts) => drafts.has(row.key)],
];

const steps: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 };
const stepsOutsideSearch: Record<string, number> = { ...steps, j: 1, k: -1, End: Infinity, Home: -Infinity };

export function ToolList({ rows, current, drafts, onOpen }: {
  rows: Row[];
  current: Row | undefined;
  drafts: Drafts;
  onOpen: (row: Row, replace: boolean) => void;
}): JSX.Element {
  const { query } = useRoute();
  const [text, show, sort] = [query.get("q") ?? "", query.get("show") ?? "", query.get("sort") ?? ""];
  const found = useMemo(() => {
    const matches = search(rows, text);
    return sort === "tokens" ? matches.toSorted((a, b) => b.tokens - a.tokens) : matches;
  }, [rows, text, sort]);
  const groups = filters.map(([name, title, keeps]) => ({ name, title, rows: found.filter((row) => keeps(row, drafts)) }));
  const shown = groups.find(({ name }) => name === show)?.rows ?? found;
  const selected = shown.findIndex((row) => row.item === current?.item);

  const move = (event: KeyboardEvent, step: number | undefined): void => {
    if (step === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    const row = shown[Math.max(0, Math.min(shown.length - 1, selected + step))];
    if (row !== undefined) onOpen(row, true);
  };

  return (
    <section class="card tool-list" aria-label="All tools">
      <div class="tool-search">
        <input
          type="search" aria-label="Search tools" placeholder="Search names and descriptions" value={text}
          onInput={(event) => setQuery({ q: event.currentTarget.value })} onKeyDown={(event) => move(event, event.key === "Enter" ? 0 : steps[event.key])}
        />
        <div class="tool-chips" role="group" aria-label="Show only">
          {groups.filter((group) => group.rows.length > 0 || group.name === show).map(({ name, title, rows: kept }) => (
            <button key={name} type="button" aria-pressed={name === show} onClick={() => setQuery({ show: name === show ? "" : name })}>
              {title} <span class="number">{formatCount(kept.length)}</span>
            </button>
          ))}
        </div>
      </div>
      {shown.length === 0 ? (
        <Empty title="No tool matches" action={<button onClick={() => setQuery({ q: "", show: "" })}>Show all tools</button>} />
      ) : (
        <VirtualList rows={shown} selected={selected} drafts={drafts} onOpen={(row) => onOpen(row, false)} onKeyDown={(event) => move(event, stepsOutsideSearch[event.key])} />
      )}
      <footer class="tool-chips muted small">
        <span role="status">{formatCount(shown.length)} of {formatCount(rows.length)}</span>
        <button type="button" class="push" aria-pressed={sort === "tokens"} onClick={() => setQuery({ sort: sort === "tokens" ? "" : "tokens" })}>Costliest first</button>
      </footer>
    </section>
  );
}
