import "./insights.css";
import type { JSX } from "preact";
import { useApi, withQuery } from "../../api";
import { ActivityView } from "../../charts/Activity";
import { formatTime } from "../../format";
import { href, Link, setQuery, useRoute } from "../../router";
import { useStatus } from "../../status";
import { Segments } from "../../ui/controls";
import { Icon } from "../../ui/Icon";
import { Await, Empty, Notice, Page } from "../../ui/layout";
import { Breakdown } from "./Breakdown";
import { Conclusions } from "./Conclusions";
import { facets, type Report } from "./report";

const periods = [["1h", "1 hour"], ["24h", "24 hours"], ["7d", "7 days"], ["30d", "30 days"], ["all", "All"]] as const;

function NoCalls({ since, filtered }: { since: string; filtered: boolean }): JSX.Element {
  const wider = <button onClick={() => setQuery({ since: "all", tool: "", server: "", client: "" })}>Show all calls</button>;
  return (
    <div class="card">
      <Empty
        title={filtered ? "No calls match" : since === "all" ? "No calls yet" : "No calls in this period"}
        action={<div class="row"><Link class="button" to={href("try")}>Try a tool</Link>{(filtered || since !== "all") && wider}</div>}
      >
        Once clients call tools, this page shows which fail, which are slow or unused, and whether an edit helped.
      </Empty>
    </div>
  );
}

export function Insights(): JSX.Element {
  const { query, profile } = useRoute();
  const since = query.get("since") ?? "24h";
  const filters = facets.map((facet) => [facet, query.get(facet) ?? ""] as const).filter(([, name]) => name !== "");
  const path = withQuery("stats", { since: since === "all" ? "" : since, profile, ...Object.fromEntries(filters) });
  const loaded = useApi<Report>(path, { every: 10_000, when: useStatus().generation, keep: true });
  const actions = (
    <>
      {filters.map(([facet, name]) => (
        <button key={facet} class="insights-filter" aria-label={`Remove the filter ${facet} ${name}`} onClick={() => setQuery({ [facet]: "" })}>
          <span class="muted">{facet}</span> <span class="clip">{name}</span> <Icon name="close" />
        </button>
      ))}
      <Segments<string> label="Period" value={since} choices={periods} onChange={(chosen) => setQuery({ since: chosen })} />
    </>
  );
  return (
    <Page title="Insights" actions={actions}>
      {loaded.error !== undefined && loaded.data !== undefined && <Notice tone="warn" title="These figures are not up to date">{loaded.error.message}</Notice>}
      <Await loaded={loaded}>
        {(report) => report.total.calls === 0 && report.conclusions.length === 0 ? <NoCalls since={since} filtered={filters.length > 0} /> : (
          <>
            {report.total.calls > 0 && <ActivityView data={report} />}
            <Conclusions conclusions={report.conclusions} onSaved={loaded.reload} />
            {report.total.calls > 0 && <Breakdown report={report} />}
            <p class="muted small">Calls since {formatTime(report.from)}. Percentiles are within 2%. <code>maitre stats</code> gives the same in a terminal.</p>
          </>
        )}
      </Await>
    </Page>
  );
}
