import type { JSX } from "preact";
import { Bar } from "../../charts/BarList";
import { EditHistory } from "../../edits/EditHistory";
import { counted, formatCount } from "../../format";
import { href, Link } from "../../router";
import { Badge, Card, Empty, Stat } from "../../ui/layout";
import { Proposals } from "./Proposals";
import { percent, points, pointsBetween, type Proposal, type StoredRun, type TuneReport } from "./report";
import { Choices } from "./ToolsRun";

function Rounds({ report }: { report: TuneReport }): JSX.Element {
  const sample = report.rounds?.[0]?.cases;
  return (
    <Card title={`What was tried, on ${counted(sample ?? report.seen_cases ?? 0, "seen case")}`} flush>
      <table aria-label="Rounds" class="scores">
        <thead>
          <tr>
            <th>Menu</th><th class="wide">Tools changed</th><th class="number">Won</th><th class="number">Lost</th><th class="wide" />
            <th class="number">Accuracy</th><th class="number wide">Menu tokens</th><th>Outcome</th>
          </tr>
        </thead>
        <tbody>
          {report.rounds?.map(({ name, tools, cases, accuracy, won, lost, menu_tokens: tokens, kept, screening }, index) => (
            <tr key={index}>
              <td>{name}</td>
              <td class="muted wide">{tools.length > 3 ? counted(tools.length, "tool") : tools.join(", ")}</td>
              <td class="number">{index > 0 && won}</td>
              <td class="number">{index > 0 && lost}</td>
              <td class="share wide">{cases === sample && <Bar share={accuracy} series={kept ? 1 : 6} />}</td>
              <td class="number">{cases === sample ? percent(accuracy) : <span class="muted">{counted(cases ?? 0, "case")} asked</span>}</td>
              <td class="number wide">{formatCount(tokens)}</td>
              <td>{index > 0 && !screening && <Badge tone={kept ? "good" : "plain"}>{kept ? "kept" : "dropped"}</Badge>}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}

function Effects({ report: { levers, worse = [] } }: { report: TuneReport }): JSX.Element | null {
  if (!levers) return null;
  const measured = levers.some(({ unseen }) => unseen);
  return (
    <div class="eval-pair">
      <Card title="Gain by lever, in points" flush>
        <table aria-label="Gain by lever">
          <thead><tr><th>Lever</th><th class="number">Seen cases</th>{measured && <th class="number">Unseen cases</th>}</tr></thead>
          <tbody>
            {levers.map(({ lever, seen, unseen }) => (
              <tr key={lever}><td>{lever}</td><td class="number">{points(seen)}</td>{unseen && <td class="number">{points(unseen.mean)}</td>}</tr>
            ))}
          </tbody>
        </table>
      </Card>
      <Card title="Tools that got worse" flush>
        {worse.length === 0 ? <Empty title="None, on the unseen cases" /> : (
          <table aria-label="Tools that got worse">
            <thead><tr><th>Tool</th><th class="number">Unseen cases</th><th class="number">Original</th><th class="number">Tuned</th></tr></thead>
            <tbody>
              {worse.map(({ tool, cases, before, after }) => (
                <tr key={tool}>
                  <td class="mono">{tool || "(no call)"}</td><td class="number">{cases}</td><td class="number">{percent(before)}</td><td class="number">{percent(after)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </Card>
    </div>
  );
}

export function TuneRun({ report, run: { pairing, proposals = [] }, onSaved }: { report: TuneReport; run: StoredRun; onSaved: () => void }): JSX.Element {
  const { unseen, profile } = report;
  const changes = proposals.filter(({ lever }) => lever !== "hide");
  const accepted = changes.filter(({ state }) => state === "applied").length;
  const heading = ({ tool }: Proposal): JSX.Element => (tool ? <Link class="mono" to={href("tools", tool, { profile })}>{tool}</Link> : <strong>The whole menu</strong>);
  return (
    <>
      <div class="stats">
        {pairing && !pairing.difference.missing && <Stat label="On unseen cases" value={`${points(pairing.difference.mean)} points`} note={pointsBetween(pairing.difference.interval)} />}
        <Stat label="Menu tokens" value={formatCount(report.menu_tokens_after)} note={`from ${formatCount(report.menu_tokens_before)}`} />
        <Stat label="Proposals" value={formatCount(changes.length)} note={changes.length > 0 ? `${accepted} accepted` : "the original is kept"} />
      </div>
      {unseen && <Rounds report={report} />}
      <Effects report={report} />
      <Card title="Proposals" actions={proposals.length > 0 && <EditHistory />} flush>
        {changes.length === 0 && <Empty title="The original is kept" />}
        <Proposals proposals={proposals} heading={heading} onSaved={onSaved} />
        {changes.length > 1 && (
          <p class="muted small eval-foot">
            {unseen ? "They were measured together, so some alone may gain less. " : "Levelling measures nothing. "}
            <code>maitre tune --apply {report.id}{profile !== undefined && ` --profile ${profile}`}</code> accepts all{changes.length < proposals.length && ", but hides no tool"}.
          </p>
        )}
      </Card>
      {unseen && <Choices title={`The best menu, on ${counted(unseen.cases, "unseen case")}`} report={{ ...unseen, profile }} pairing={pairing} />}
    </>
  );
}
