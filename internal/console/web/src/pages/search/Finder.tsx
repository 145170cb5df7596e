import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useApi, withQuery } from "../../api";
import { setQuery, useRoute } from "../../router";
import { useStatus } from "../../status";
import { Await, Card, Empty } from "../../ui/layout";
import { type Hit, Hits } from "./Hits";
import { Ranker, type RankerStatus } from "./Ranker";

const shownHits = 10;
/** With an endpoint for embeddings, each search is a paid request. */
const typingPause = 150;

function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), typingPause);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

/** A search box that ranks as search_tools does. */
export function Finder(): JSX.Element {
  const { query: address, profile } = useRoute();
  const [typed, regex] = [address.get("query") ?? "", address.get("regex") === "true"];
  const query = useSettled(typed.trim());
  const ranker = useApi<RankerStatus>(withQuery("search/status", { profile }), { every: 2000 });
  const when = [useStatus().generation, ranker.data?.state, ranker.data?.lessons].join();
  const path = withQuery("search", { profile, query, regex: regex ? "true" : "", limit: shownHits });
  const found = useApi<{ hits: Hit[] }>(query === "" ? null : path, { when, keep: true });
  const refusal = found.error?.status === 400 ? found.error.message : undefined;
  return (
    <Card title="Find a tool as a model would" flush>
      <div class="finder">
        <input
          type="search" aria-label="Query" class={regex ? "mono" : undefined} value={typed} spellcheck={false} aria-invalid={refusal !== undefined}
          placeholder={regex ? "^git.*(issue|pull)" : "Say what you want to do"} onInput={(event) => setQuery({ query: event.currentTarget.value })}
        />
        <label class="check">
          <input type="checkbox" checked={regex} onChange={(event) => setQuery({ regex: event.currentTarget.checked ? "true" : "" })} /> Regex
        </label>
        {refusal !== undefined && <small role="alert">{refusal}</small>}
      </div>
      {query === "" && <Empty title="Type a request">You get the tools that <code>search_tools</code> would give, and what earned each its place.</Empty>}
      {query !== "" && refusal === undefined && (
        <Await loaded={found}>
          {({ hits }) => hits.length > 0 ? <Hits hits={hits} /> : (
            <Empty title="No tool matches">If one should, add this request to its <code>examples</code> in the config.</Empty>
          )}
        </Await>
      )}
      {ranker.data !== undefined && <Ranker status={ranker.data} onChange={ranker.reload} />}
    </Card>
  );
}
