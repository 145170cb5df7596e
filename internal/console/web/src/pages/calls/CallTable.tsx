import type { JSX } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { formatBytes, formatDuration, formatTime } from "../../format";
import { href, Link, navigate } from "../../router";
import { revealInvisible } from "../../ui/code";
import { Badge } from "../../ui/layout";
import type { CallRow } from "./call";

/** The URL of a call, or of the list alone, under the filters in use. */
export const callView = (id: number | "" = ""): string => href("calls", String(id), Object.fromEntries(new URLSearchParams(location.search)));

function Row({ call, chosen, tabStop, search, users }: { call: CallRow; chosen: boolean; tabStop: boolean; search: string; users: boolean }): JSX.Element {
  return useMemo(() => (
    <tr class={chosen ? "chosen" : undefined} onClick={(event) => !(event.target instanceof HTMLAnchorElement) && navigate(callView(call.id))}>
      <td class="muted when" title={call.time}>{formatTime(call.time)}</td>
      <td><Badge tone={call.status === "ok" ? "good" : "bad"}>{call.refused ? "refused" : call.status}</Badge></td>
      <td class="clip"><Link id={`call-${call.id}`} class="mono" to={callView(call.id)} tabIndex={tabStop ? 0 : -1} aria-current={chosen || undefined}>{revealInvisible(call.tool) || "(no name)"}</Link></td>
      <td class={call.error === "" ? "clip wide mono muted" : "clip wide fault"}>{revealInvisible(call.error || (call.preview === "{}" ? "" : call.preview))}</td>
      <td class="clip wide muted">{call.server}</td>
      {users && <td class="clip muted" title={call.user}>{revealInvisible(call.user_name)}</td>}
      <td class="clip muted client">{call.client}</td>
      <td class="number">{formatDuration(call.duration_ms)}</td>
      <td class="number wide muted">{formatBytes(call.result_size)}</td>
    </tr>
  ), [call, chosen, tabStop, search, users]);
}

/** Arrows, or j and k, open the next and the last call. */
function useArrows(calls: CallRow[], at: number): void {
  useLayoutEffect(() => {
    const move = (event: KeyboardEvent): void => {
      const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
      const scrolls = event.key.startsWith("Arrow") ? ", .call-detail" : "";
      if (event.ctrlKey || event.metaKey || event.altKey || (event.target instanceof Element && event.target.closest(`input, select, dialog${scrolls}`))) return;
      const next = step === undefined ? undefined : calls[at + step];
      if (next === undefined) return;
      event.preventDefault();
      navigate(callView(next.id), { replace: at >= 0 });
      document.getElementById(`call-${next.id}`)?.focus();
    };
    addEventListener("keydown", move);
    return () => removeEventListener("keydown", move);
  }, [calls, at]);
}

export function CallTable({ calls, chosen }: { calls: CallRow[]; chosen: string }): JSX.Element {
  const at = calls.findIndex(({ id }) => String(id) === chosen);
  useArrows(calls, at);
  const today = new Date().toDateString();
  const dated = calls.length > 0 && new Date(calls.at(-1)?.time ?? "").toDateString() !== today;
  const users = calls.some(({ user }) => user !== "");
  return (
    <table aria-label="Calls, newest first">
      <thead>
        <tr>
          <th class={dated ? "time dated" : "time"}>Time</th><th class="status">Status</th><th class="tool">Tool</th><th class="wide">Arguments, or the error</th>
          <th class="wide name">Server</th>{users && <th class="user">User</th>}<th class="name client">Client</th><th class="number">Took</th><th class="number wide">Result</th>
        </tr>
      </thead>
      <tbody>
        {calls.map((call, index) => <Row key={call.id} call={call} chosen={index === at} tabStop={index === Math.max(at, 0)} search={location.search} users={users} />)}
      </tbody>
    </table>
  );
}
