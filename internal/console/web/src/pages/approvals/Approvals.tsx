import "./approvals.css";
import type { JSX } from "preact";
import { useApi } from "../../api";
import { counted, formatTime } from "../../format";
import { revealInvisible } from "../../ui/code";
import { Await, Badge, Card, Empty, Notice, Page, type Tone } from "../../ui/layout";
import type { Approval, ApprovalList, State } from "./approval";
import { WaitingCall } from "./WaitingCall";

const tones: Partial<Record<State, Tone>> = { approved: "good", denied: "bad", expired: "warn" };

const causes: Partial<Record<State, string>> = {
  expired: "Nobody decided in time",
  withdrawn: "The call ended first",
  abandoned: "Its maitre stopped answering",
};

function Recent({ calls }: { calls: Approval[] }): JSX.Element {
  const named = calls.some((call) => call.decided_by !== "");
  return (
    <Card title="Recent decisions" flush>
      <table class="decisions">
        <thead>
          <tr><th>Time</th><th>Outcome</th><th>Tool</th><th>Caller</th><th>Arguments</th>{named && <th>Decided by</th>}<th>Reason</th></tr>
        </thead>
        <tbody>
          {calls.map((call) => (
            <tr key={call.id}>
              <td class="muted">{formatTime(call.ended ?? call.time)}</td>
              <td><Badge tone={tones[call.state] ?? "plain"}>{call.state}</Badge></td>
              <td class="mono clip" title={call.tool}>{call.tool}</td>
              <td class="clip" title={call.user}>{revealInvisible(call.user_name || call.client)}</td>
              <td class="mono muted clip" title={call.preview}>{revealInvisible(call.preview)}</td>
              {named && <td class="clip" title={call.decided_by}>{revealInvisible(call.decided_by_name)}</td>}
              <td class={call.reason === "" ? "muted" : "prose"}>{revealInvisible(call.reason) || causes[call.state]}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}

function Nothing({ off }: { off: boolean }): JSX.Element {
  return (
    <div class="card">
      <Empty title={off ? "Approvals are off" : "No call is waiting"}>
        A call of a tool with <code>confirm: true</code> waits here when its client cannot ask the user
        {off ? <>, once <code>approvals.timeout</code> is above 0.</> : "."}
      </Empty>
    </div>
  );
}

export function Approvals(): JSX.Element {
  const list = useApi<ApprovalList>("approvals", { every: 1000 });
  return (
    <Page title="Approvals">
      <Await loaded={list}>
        {({ count, waiting, recent, timeout_seconds }) => (
          <>
            {list.error !== undefined && list.error.status !== 0 && <Notice tone="bad" title={list.error.message}>This page shows what it last knew.</Notice>}
            <div class="stack">
              {waiting.map((call, place) => <WaitingCall key={call.id} call={call} place={place} onDecided={list.reload} />)}
              {count === 0 && <Nothing off={timeout_seconds === 0} />}
              {count > waiting.length && <p class="muted">And {counted(count - waiting.length, "newer call")}, shown as these are decided.</p>}
            </div>
            {recent.length > 0 && <Recent calls={recent} />}
          </>
        )}
      </Await>
    </Page>
  );
}
