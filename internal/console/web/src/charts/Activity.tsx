import type { JSX } from "preact";
import { useApi, withQuery } from "../api";
import { counted, formatBytes, formatCount, formatDuration, formatPercent } from "../format";
import { href, Link, useRoute } from "../router";
import { Await, Card, Empty, Stat } from "../ui/layout";
import { TimeChart } from "./TimeChart";

/** What a set of calls adds up to. */
export interface Figures {
  calls: number;
  errors: number;
  error_rate: number;
  p50_ms: number;
  p95_ms: number;
  p99_ms: number;
  max_ms: number;
  result_bytes: number;
  mean_result_bytes: number;
  max_result_bytes: number;
  bad_arguments: number;
  retries: number;
}

export interface Timeline {
  total: Figures;
  step_seconds: number;
  timeline: (Figures & { time: string })[];
}

/** The totals and the charts over time, of at least one call. */
export function ActivityView({ data }: { data: Timeline }): JSX.Element {
  const { total, timeline } = data;
  const steps = { times: timeline.map(({ time }) => time), stepSeconds: data.step_seconds };
  const latency = (key: "p50_ms" | "p95_ms"): (number | undefined)[] => timeline.map((step) => (step.calls > 0 ? step[key] : undefined));
  return (
    <div class="activity">
      <div class="stats">
        <Stat label="Calls" value={formatCount(total.calls)} note={`${formatCount(total.retries)} ${total.retries === 1 ? "retry" : "retries"}`} />
        <Stat label="Error rate" value={formatPercent(total.error_rate)} note={counted(total.errors, "error")} />
        <Stat label="Median latency" value={formatDuration(total.p50_ms)} note={`p95 ${formatDuration(total.p95_ms)} · p99 ${formatDuration(total.p99_ms)}`} />
        <Stat label="Mean result" value={formatBytes(total.mean_result_bytes)} note={`largest ${formatBytes(total.max_result_bytes)}`} />
      </div>
      <div class="columns">
        <Card title="Calls and errors">
          <TimeChart label="Calls and errors over time" kind="bars" format={formatCount} {...steps} series={[
            { name: "Errors", colour: "series-bad", values: timeline.map(({ errors }) => errors) },
            { name: "OK", colour: "series-1", values: timeline.map(({ calls, errors }) => calls - errors) },
          ]} />
        </Card>
        <Card title="Latency">
          <TimeChart label="Latency over time" kind="lines" format={formatDuration} {...steps} series={[
            { name: "Median", colour: "series-2", values: latency("p50_ms") },
            { name: "p95", colour: "series-3", values: latency("p95_ms") },
          ]} />
        </Card>
      </div>
    </div>
  );
}

/** Calls, errors and latency of the profile in view, over a period such as "1h". It keeps itself fresh. */
export function Activity({ since }: { since: string }): JSX.Element {
  const loaded = useApi<Timeline>(withQuery("activity", { since, profile: useRoute().profile }), { every: 3000, keep: true });
  return (
    <Await loaded={loaded}>
      {(data) => data.total.calls > 0 ? <ActivityView data={data} /> : (
        <div class="card">
          <Empty title={`No calls in the last ${since}`} action={<Link class="button" to={href("try")}>Try a tool</Link>}>
            Calls, errors and latency are charted here once a client calls a tool.
          </Empty>
        </div>
      )}
    </Await>
  );
}
