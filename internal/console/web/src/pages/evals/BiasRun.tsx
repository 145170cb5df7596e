import type { JSX } from "preact";
import { formatCount } from "../../format";
import { revealInvisible } from "../../ui/code";
import { Card, Stat } from "../../ui/layout";
import { type Arm, type BiasReport, points, pointsBetween } from "./report";
import { ScoreBars } from "./ScoreBars";

const conditions = [
  ["baseline", "Baseline", "no tool is padded"],
  ["correct_replaced", "Correct replaced", "the right tool is padded"],
  ["incorrect_replaced", "Incorrect replaced", "all others are padded"],
  ["all_replaced", "All replaced", "all are padded"],
] as const;

export interface NamedArm {
  label: string;
  arm: Arm;
  chance: number;
}

/** A run's wording as written, then levelled if it was. */
export function armsOf(report: BiasReport, prefix = ""): NamedArm[] {
  const { levelled, chance } = report;
  return [{ label: `${prefix}as written`, arm: report, chance }, ...(levelled ? [{ label: `${prefix}levelled`, arm: levelled, chance }] : [])];
}

export const Gap = ({ label, arm }: NamedArm): JSX.Element => <Stat label={`Bias gap, ${label}`} value={`${points(arm.bias_gap)} points`} note={pointsBetween(arm.bias_gap_interval)} />;

export function Conditions({ arms }: { arms: NamedArm[] }): JSX.Element {
  const groups = conditions.map(([key, title, note]) => ({
    title, note, bars: arms.map(({ label, arm, chance }, index) => ({ label: arms.length > 1 ? label : "", score: arm.conditions[key], chance, series: [3, 1, 5, 2][index] ?? 6 })),
  }));
  return <Card title="The four conditions" flush><ScoreBars label="The four conditions" groups={groups} /></Card>;
}

export function BiasRun({ report }: { report: BiasReport }): JSX.Element {
  const { levelled, padded_by: writers } = report;
  const closed = levelled?.gap_closed ?? null;
  return (
    <>
      <div class="stats">
        {armsOf(report).map((arm) => <Gap key={arm.label} {...arm} />)}
        {closed !== null && <Stat label={`Levelling ${closed < 0 ? "widens the gap by" : "closes"}`} value={`${Math.abs(100 * closed).toFixed(0)}%`} note={`by ${revealInvisible(levelled?.by ?? "")}`} />}
        {levelled && <Stat label="Levelling, at baseline" value={`${points(levelled.baseline_change.mean)} points`} note={pointsBetween(levelled.baseline_change.interval)} />}
        <Stat label="Rows" value={formatCount(report.rows)} note={`${report.mean_tools.toFixed(2)} tools a row`} />
      </div>
      <Conditions arms={armsOf(report)} />
      <p class="muted small">
        The bias gap is correct replaced less incorrect replaced: what a longer description alone is worth. An answer without a call is wrong.
        {writers?.length ? ` The padding is model-written, by ${revealInvisible(writers.join(", "))}.` : ""}
      </p>
    </>
  );
}
