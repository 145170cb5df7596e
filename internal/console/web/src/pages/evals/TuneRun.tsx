import type { JSX } from "preact";
import { Bar } from "../../charts/BarList";
import { EditHistory } from "../../edits/EditHistory";
import { counted, formatCount } from "../../format";
import { href, Link } from "../../router";
import { Badge, Card, Empty, Stat } from "../../ui/layout";
import { Proposals } from "./Proposals";
import { percent, points, pointsBetween, type StoredRun, type TuneReport } from "./report";
import { Choices } from "./ToolsRun";

function Rounds({ report }: { report: TuneReport }): JSX.Element {
  return (
    <Card title={`Rounds, on ${counted(report.seen_cases ?? 0, "seen case")}`} flush>
      <table aria-label="Rounds">
        <thead><tr><th>Wording</th><th>Tools changed</th><th class="number" colSpan={2}>Accuracy</th><th class="number">Menu tokens</th><th>Outcome</th></tr></thead>
        <tbody>
          {report.rounds?.map(({ name, tools, accuracy, menu_tokens: tokens, kept }, index) => (
            <tr key={name}>
              <td>{name}</td>
              <td class="muted">{tools.length > 6 ? counted(tools.length, "tool") : tools.join(", ")}</td>
              <td class="share"><Bar share={accuracy} series={kept ? 1 : 6} /></td>
              <td class="number">{percent(accuracy)}</td>
              <td class="number">{formatCount(tokens)}</td>
              <td>{index > 0 && <Badge tone={kept ? "good" : "plain"}>{kept ? "kept" : "dropped"}</Badge>}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}

export function TuneRun({ report, run: { pairing, proposals = [] }, onSaved }: { report: TuneReport; run: StoredRun; onSaved: () => void }): JSX.Element {
  const { unseen, profile } = report;
  const accepted = proposals.filter(({ state }) => state === "applied").length;
  return (
    <>
      <div class="stats">
        {pairing && <Stat label="On unseen cases" value={`${points(pairing.difference.mean)} points`} note={pointsBetween(pairing.difference.interval)} />}
        <Stat label="Menu tokens" value={formatCount(report.menu_tokens_after)} note={`from ${formatCount(report.menu_tokens_before)}`} />
        <Stat label="Proposals" value={formatCount(proposals.length)} note={proposals.length > 0 ? `${accepted} accepted` : "the original is kept"} />
      </div>
      {unseen && <Rounds report={report} />}
      <Card title="Proposals" actions={proposals.length > 0 && <EditHistory />} flush>
        {proposals.length === 0 && <Empty title="The original is kept" />}
        <Proposals proposals={proposals} heading={({ tool }) => <Link class="mono" to={href("tools", tool, { profile })}>{tool}</Link>} onSaved={onSaved} />
        {proposals.length > 1 && (
          <p class="muted small eval-foot">
            {unseen ? "They were measured together, so some alone may gain less. " : "Levelling measures nothing. "}
            <code>maitre tune --apply {report.id}{profile !== undefined && ` --profile ${profile}`}</code> accepts all.
          </p>
        )}
      </Card>
      {unseen && <Choices title={`The best wording, on ${counted(unseen.cases, "unseen case")}`} report={{ ...unseen, profile }} pairing={pairing} />}
    </>
  );
}
