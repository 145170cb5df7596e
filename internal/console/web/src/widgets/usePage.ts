import { useEffect, useState } from "preact/hooks";
import { api, withQuery } from "../api";
import { messageOf } from "../format";
import { useStatus } from "../status";
import type { Dialect, WidgetPage } from "./types";

const retryWait = 2000;

interface Wish {
  profile: string;
  tool: string;
  dialect: Dialect | undefined;
  follow: boolean | undefined;
  /** A new number loads it again. */
  round: number;
}

/** Loads a tool's page. The last one stays until the next has come, so that a frame is kept where both are the same. */
export function usePage({ profile, tool, dialect, follow, round }: Wish): { page?: WidgetPage | undefined; error?: string } {
  const [loaded, setLoaded] = useState<{ page?: WidgetPage | undefined; error?: string }>({});
  const { generation } = useStatus();
  // One that failed gets another chance whenever the menu changes.
  const [chance, setChance] = useState(0);
  useEffect(() => {
    if (loaded.error !== undefined && !follow) setChance(generation);
  }, [generation]);
  useEffect(() => {
    const abort = new AbortController();
    let timer: number | undefined;
    const load = async (unless?: string): Promise<void> => {
      try {
        const page = await api<WidgetPage | null>(withQuery("widgets/open", { profile }), { tool, dialect, unless }, abort.signal);
        if (page) setLoaded({ page });
        if (follow) timer = setTimeout(() => void load(page?.version ?? unless), 100);
      } catch (error) {
        if (abort.signal.aborted) return;
        setLoaded(({ page }) => ({ page, error: messageOf(error) }));
        if (follow) timer = setTimeout(() => void load(), retryWait);
      }
    };
    void load();
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [profile, tool, dialect, follow, round, chance]);
  return loaded;
}
