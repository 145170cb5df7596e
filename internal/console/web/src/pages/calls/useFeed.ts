import { useEffect, useRef, useState } from "preact/hooks";
import { api, withQuery } from "../../api";
import { messageOf } from "../../format";
import type { CallRow } from "./call";

interface CallPage {
  calls: CallRow[];
  last_id: number;
  /** Where older matches may be, or 0. */
  before_id: number;
  logging: boolean;
}

export interface Feed extends CallPage {
  error?: string | undefined;
  /** Older calls are being read. */
  searching: boolean;
  older: () => void;
}

const pageSize = 100;
const pollEvery = 700;
/** A tab that is left open keeps this many rows, unless the user asked for more. */
const liveRows = 500;

function withNewer(old: CallPage, newer: CallPage, room: number): CallPage {
  // More came than a page holds. A list with a gap in it would mislead, so it starts anew.
  if (newer.before_id !== 0) return newer;
  const calls = newer.calls.length === 0 ? old.calls : [...newer.calls, ...old.calls];
  if (calls.length <= room) return { ...newer, calls, before_id: old.before_id };
  return { ...newer, calls: calls.slice(0, room), before_id: calls[room - 1]?.id ?? 0 };
}

const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** The calls that match, newest first. One loop makes every request, so pages cannot cross. */
export function useFeed(filters: Record<string, string>, live: boolean): Feed {
  const [state, setState] = useState<Omit<Feed, "older">>({ calls: [], last_id: 0, before_id: 0, logging: true, searching: true });
  const wish = useRef({ live, rows: pageSize, wake: () => {} });
  wish.current.live = live;
  useEffect(() => {
    const abort = new AbortController();
    const load = (more: Record<string, number>): Promise<CallPage> => api(withQuery("calls", { ...filters, ...more }), undefined, abort.signal);
    const wantsOlder = (page: CallPage): boolean => page.before_id !== 0 && page.calls.length < wish.current.rows;
    const advance = async (page: CallPage | undefined): Promise<CallPage> => {
      if (page === undefined) return load({});
      if (wantsOlder(page)) {
        const older = await load({ before_id: page.before_id });
        return { ...page, calls: [...page.calls, ...older.calls], before_id: older.before_id };
      }
      if (!wish.current.live || document.hidden) return page;
      const newer = await load({ after_id: page.last_id });
      if (newer.before_id !== 0) wish.current.rows = pageSize;
      return withNewer(page, newer, Math.max(liveRows, wish.current.rows));
    };
    const follow = async (): Promise<void> => {
      for (let page: CallPage | undefined; !abort.signal.aborted; ) {
        try {
          page = await advance(page);
          if (abort.signal.aborted) return;
          setState({ ...page, searching: wantsOlder(page) });
          if (wantsOlder(page)) continue;
        } catch (error) {
          if (abort.signal.aborted) return;
          const calls = page?.calls ?? [];
          setState((old) => ({ ...old, calls, searching: false, error: messageOf(error) }));
        }
        await Promise.race([pause(pollEvery), new Promise<void>((resolve) => (wish.current.wake = resolve))]);
      }
    };
    wish.current.rows = pageSize;
    void follow();
    return () => abort.abort();
  }, [JSON.stringify(filters)]);
  const older = (): void => {
    wish.current.rows = state.calls.length + pageSize;
    wish.current.wake();
  };
  return { ...state, older };
}
