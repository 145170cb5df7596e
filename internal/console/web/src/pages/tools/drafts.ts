// Unsaved edits outlive a change of tool or page, and a reload. Closing the tab asks first.
import { useState } from "preact/hooks";
import { parseJson } from "../../json";
import type { Edit } from "./types";

/** Edits rather than a whole rule, so that what changes in the file meanwhile is kept. */
export interface Draft {
  edits: Edit[];
  /** What was typed as JSON, for as long as it does not parse. */
  unparsed?: string;
}

export type Drafts = ReadonlyMap<string, Draft>;

const askFirst = (event: Event): void => event.preventDefault();

function guard(drafts: Drafts): Drafts {
  if (drafts.size > 0) addEventListener("beforeunload", askFirst);
  else removeEventListener("beforeunload", askFirst);
  return drafts;
}

/** Gives the drafts for one config file by tool, and a function that sets or drops one. */
export function useDrafts(config: string): [Drafts, (key: string, draft: Draft | undefined) => void] {
  const storageKey = `maitre.drafts:${config}`;
  const load = (): Map<string, Draft> => new Map(parseJson<[string, Draft][]>(sessionStorage.getItem(storageKey) ?? "[]"));
  const [drafts, setDrafts] = useState(() => guard(load()));
  const set = (key: string, draft: Draft | undefined): void => {
    const next = load();
    if (draft === undefined || (draft.edits.length === 0 && draft.unparsed === undefined)) next.delete(key);
    else next.set(key, draft);
    sessionStorage.setItem(storageKey, JSON.stringify([...next]));
    setDrafts(guard(next));
  };
  return [drafts, set];
}
