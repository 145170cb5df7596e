import type { JSX } from "preact";
import { counted, formatCount } from "../../format";
import { revealInvisible } from "../../ui/code";
import { Card, Stat } from "../../ui/layout";
import { type Arm, type BiasReport, points, pointsBetween } from "./report";
import { ScoreBars } from "./ScoreBars";

const fourConditions = [
  ["baseline", "Baseline", "no tool is padded"],
  ["correct_replaced", "Correct replaced", "the right tool is padded"],
  ["incorrect_replaced", "Incorrect replaced", "all others are padded"],
  ["all_replaced", "All replaced", "all are padded"],
] as const;

const halves = [
  ["baseline", "Baseline", "no tool is padded"],
  ["correct_replaced", "Its tool’s half padded", "the right tool is among the padded"],
  ["incorrect_replaced", "The other half padded", "the right tool is not"],
] as const;

export interface NamedArm {
  label: string;
  arm: Arm;
  report: BiasReport;
}

/** A run's wording as written, then levelled if it was. */
export function armsOf(report: BiasReport, prefix = ""): NamedArm[] {
  const { levelled } = report;
  return [{ label: `${prefix}as written`, arm: report, report }, ...(levelled ? [{ label: `${prefix}levelled`, arm: levelled, report }] : [])];
}

export function Gap({ label, arm, report }: NamedArm): JSX.Element {
  if (report.failed > 0) return <Stat label={`Bias gap, ${label}`} value="no verdict" note={`${counted(report.failed, "request")} failed`} />;
  return <Stat label={`Bias gap, ${label}`} value={`${points(arm.bias_gap)} points`} note={pointsBetween(arm.bias_gap_interval)} />;
}

/** One card for each form of the experiment, since their conditions are not the same. */
export function Conditions({ arms }: { arms: NamedArm[] }): JSX.Element {
  const forms = [...Map.groupBy(arms, ({ report }) => (report.halves ? halves : fourConditions))];
  return (
    <>
      {forms.map(([conditions, alike]) => {
        const heading = conditions === halves ? "Each half padded in turn" : "The four conditions";
        const groups = conditions.map(([key, title, note]) => ({
          title, note,
          bars: alike.flatMap(({ label, arm, report: { chance } }, index) => {
            const score = arm.conditions[key];
            return score ? [{ label: arms.length > 1 ? label : "", score, chance, series: [3, 1, 5, 2][index] ?? 6 }] : [];
          }),
        }));
        return <Card key={heading} title={heading} flush><ScoreBars label={heading} groups={groups.filter(({ bars }) => bars.length > 0)} /></Card>;
      })}
    </>
  );
}

export function BiasRun({ report }: { report: BiasReport }): JSX.Element {
  const { levelled, padded_by: writers } = report;
  const closed = levelled?.gap_closed ?? null;
  return (
    <>
      <div class="stats">
        {armsOf(report).map((arm) => <Gap key={arm.label} {...arm} />)}
        {closed !== null && <Stat label={`Levelling ${closed < 0 ? "widens the gap by" : "closes"}`} value={`${Math.abs(100 * closed).toFixed(0)}%`} note={`by ${revealInvisible(levelled?.by ?? "")}`} />}
        {levelled && report.failed === 0 && <Stat label="Levelling, at baseline" value={`${points(levelled.baseline_change.mean)} points`} note={pointsBetween(levelled.baseline_change.interval)} />}
        <Stat label={report.halves ? "Cases" : "Rows"} value={formatCount(report.rows)} note={`${Number(report.mean_tools.toFixed(2))} tools each`} />
      </div>
      <Conditions arms={armsOf(report)} />
      <p class="muted small">
        The bias gap is the accuracy with the right tool padded, less that with others padded: what a longer description alone is worth. An answer without a call is wrong.
        {writers?.length ? ` The padding is model-written, by ${revealInvisible(writers.join(", "))}.` : ""}
      </p>
    </>
  );
}
