import { keyOf, type Menu, type PinChange, type ToolId } from "./types";

/** A line of the list: an offered tool, or one that is withheld. */
export interface Row extends ToolId {
  /** Its place in the URL: the offered name, or else the key. */
  item: string;
  key: string;
  name: string;
  variant: string;
  /** Its description, or why it is withheld. */
  note: string;
  offered: boolean;
  tokens: number;
  edited: boolean;
  findings: number;
  changed: boolean;
  searchText: string;
}

export function rowsOf(menu: Menu, changes: PinChange[]): Row[] {
  const changed = new Set(changes.map(keyOf));
  const rows: Row[] = menu.tools.map((tool) => ({
    ...tool, item: tool.name, key: keyOf(tool), note: tool.description, offered: true, changed: changed.has(keyOf(tool)),
    searchText: `${tool.name} ${keyOf(tool)} ${tool.title} ${tool.description}`.toLowerCase(),
  }));
  const listed = new Set(rows.map((row) => row.key));
  // A change that another maitre saw may be to a tool that this menu lacks.
  const elsewhere = changes.map((change) => ({ ...change, reason: "not in this menu", edited: false }));
  for (const tool of [...menu.withheld, ...elsewhere]) {
    const key = keyOf(tool);
    if (listed.has(key)) continue;
    listed.add(key);
    rows.push({
      ...tool, item: key, key, name: key, variant: "", note: tool.reason, offered: false, tokens: 0, findings: 0,
      changed: changed.has(key), searchText: key.toLowerCase(),
    });
  }
  return rows;
}

/** Keeps the rows that have every word, and puts first those whose name has them. */
export function search(rows: Row[], query: string): Row[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return rows;
  const hasAll = (text: string): boolean => words.every((word) => text.includes(word));
  const found = Object.groupBy(rows.filter((row) => hasAll(row.searchText)), (row) => (hasAll(row.name.toLowerCase()) ? "byName" : "byText"));
  return [...(found.byName ?? []), ...(found.byText ?? [])];
}
