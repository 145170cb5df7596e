import type { JSX } from "preact";
import { revealInvisible } from "../../ui/code";
import { Badge, Empty } from "../../ui/layout";
import type { Scope } from "./rule";
import type { Edit, Finding } from "./types";
import type { Answer } from "./useDraftQuery";

const tones = { info: "plain", warning: "warn", error: "bad" } as const;

/** Sets the parts between backticks as code. */
const withCode = (text: string): (string | JSX.Element)[] => revealInvisible(text).split("`").map((part, index) => (index % 2 === 0 ? part : <code key={index}>{part}</code>));

/** What lint says of the draft. */
export function Findings({ answer, scope, onFix }: { answer: Answer<{ findings: Finding[] }>; scope: Scope; onFix: (edits: Edit[]) => void }): JSX.Element {
  if (answer.data === undefined) return <Empty title={answer.error ?? "Checking…"} />;
  if (answer.data.findings.length === 0) return <Empty title="No findings">Lint has nothing to say about this tool.</Empty>;
  const ignore = (rule: string): void => scope.change({ path: ["lint_ignore"], value: [...new Set([scope.get("lint_ignore") ?? [], rule].flat())] });
  return (
    <ul class="tool-findings" aria-busy={answer.pending}>
      {answer.data.findings.map((finding) => (
        <li key={`${finding.rule} ${finding.tool}`}>
          <div class="row">
            <Badge tone={tones[finding.severity]}>{finding.severity}</Badge>
            <strong>{finding.rule}</strong>
            {scope.get("variants") !== undefined && <code class="muted">{finding.tool}</code>}
            <button type="button" class="quiet push" aria-label={`Ignore ${finding.rule}`} disabled={answer.pending} onClick={() => ignore(finding.rule)}>Ignore</button>
            {finding.fix.length > 0 && <button type="button" aria-label={`Fix ${finding.rule}`} disabled={answer.pending} onClick={() => onFix(finding.fix)}>Fix</button>}
          </div>
          <p class="prose tool-message">{revealInvisible(finding.message)}</p>
          <p class="muted">{finding.why} {withCode(finding.advice)}</p>
        </li>
      ))}
    </ul>
  );
}
