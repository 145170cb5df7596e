import "./calls.css";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { counted, formatCount } from "../../format";
import { href, Link, useRoute } from "../../router";
import { Badge, Empty, Notice, Page } from "../../ui/layout";
import { CallTable } from "./CallTable";
import { Detail } from "./Detail";
import { clearFilters, filterKeys, Filters, type FilterValues } from "./Filters";
import { type Feed, useFeed } from "./useFeed";

function NoCalls({ feed, filtered }: { feed: Feed; filtered: boolean }): JSX.Element {
  if (feed.error !== undefined) return <Empty title="The calls could not be loaded" />;
  if (feed.searching) return <div class="empty" role="status">{feed.before_id === 0 ? "Loading…" : `Searching, back to call ${formatCount(feed.before_id)}…`}</div>;
  if (filtered) return <Empty title="No call matches" action={<button onClick={clearFilters}>Clear the filters</button>}>A tool, server, user or client must be named in full.</Empty>;
  return (
    <Empty title="No calls yet" action={<Link to={href("try")}>Try a tool</Link>}>
      Calls appear here as they happen, from every maitre that runs this config.
    </Empty>
  );
}

export function Calls(): JSX.Element {
  const { item, query, profile } = useRoute();
  const [live, setLive] = useState(true);
  const values = Object.fromEntries(filterKeys.map((key) => [key, query.get(key) ?? ""])) as FilterValues;
  const feed = useFeed({ ...values, profile }, live);
  const actions = (
    <>
      <Badge tone={live ? "good" : "warn"}>{live ? "live" : "paused"}</Badge>
      <button type="button" class="pause" onClick={() => setLive(!live)}>{live ? "Pause" : "Resume"}</button>
    </>
  );
  return (
    <Page title="Calls" fill actions={actions}>
      <Filters values={values} calls={feed.calls} />
      {feed.error !== undefined && <Notice tone="bad" title={feed.error} />}
      {!feed.logging && <Notice tone="warn" title="The call log is off">Set <code>log.enabled</code> to true in the config to see new calls.</Notice>}
      <div class={item === "" ? "calls" : "calls split"}>
        <div class="card call-list">
          {feed.calls.length === 0 ? <NoCalls feed={feed} filtered={Object.values(values).some(Boolean)} /> : (
            <>
              <div class="call-rows"><CallTable calls={feed.calls} chosen={item} /></div>
              <footer class="row muted small">
                {counted(feed.calls.length, "call")}
                {feed.before_id !== 0 && <button type="button" class="quiet" onClick={feed.older}>{feed.searching ? "Searching…" : "Show older"}</button>}
                <span class="push"><kbd>↑</kbd> <kbd>↓</kbd> or <kbd>j</kbd> <kbd>k</kbd> to move</span>
              </footer>
            </>
          )}
        </div>
        {item !== "" && <Detail id={item} />}
      </div>
    </Page>
  );
}
