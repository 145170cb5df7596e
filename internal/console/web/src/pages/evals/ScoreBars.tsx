import "../../charts/charts.css";
import type { JSX } from "preact";
import { revealInvisible } from "../../ui/code";
import { percent, type Score, withSpread } from "./report";

export interface ScoreGroup {
  title: string;
  note?: string;
  /** A bar's label may be empty where its group has no other. */
  bars: { label: string; score: Score; chance: number; series: number }[];
}

const at = (share: number): string => `${100 * share}%`;

function ScoreBar({ score, chance, series }: ScoreGroup["bars"][number]): JSX.Element {
  const [low, high] = score.interval;
  return (
    <svg class={`score-bar series-${series}`} aria-hidden="true">
      <rect class="track" y="20%" width="100%" height="60%" rx={2} />
      <rect y="20%" width={at(score.accuracy)} height="60%" rx={2} />
      <line x1={at(low)} x2={at(high)} y1="50%" y2="50%" />
      {[low, high].map((end, index) => <line key={index} x1={at(end)} x2={at(end)} y1="32%" y2="68%" />)}
      <line class="chance" x1={at(chance)} x2={at(chance)} y1="0" y2="100%" />
    </svg>
  );
}

/** Accuracies as bars from 0 to 100%, each with its interval and the line of a random pick. */
export function ScoreBars({ label, groups }: { label: string; groups: ScoreGroup[] }): JSX.Element {
  const bars = groups.flatMap((group) => group.bars);
  const labelled = bars.some((bar) => bar.label !== "");
  const chances = [...new Set(bars.map((bar) => percent(bar.chance)))].join(" and ");
  return (
    <>
      <table class="scores" aria-label={label}>
        <thead>
          <tr>
            <td colSpan={labelled ? 2 : 1} />
            <th class="scale"><div aria-hidden="true"><span>0</span><span>50%</span><span>100%</span></div><span class="offscreen">Bar</span></th>
            <th class="number">Accuracy</th>
            <th class="number wide">95% interval</th>
          </tr>
        </thead>
        {groups.map(({ title, note, bars }, place) => (
          <tbody key={place}>
            {bars.map((bar, index) => (
              <tr key={index}>
                {index === 0 && <th scope="rowgroup" rowSpan={bars.length}>{revealInvisible(title)}{note !== undefined && <small class="muted wide">{note}</small>}</th>}
                {labelled && <td class="muted small">{bar.label}</td>}
                <td class="scale"><ScoreBar {...bar} /></td>
                <td class="number">
                  {withSpread(bar.score)}
                  {bar.score.failed > 0 && <small class="muted">{bar.score.answered} of {bar.score.answered + bar.score.failed} answered</small>}
                </td>
                <td class="number muted wide">{bar.score.interval.map((end) => (100 * end).toFixed(1)).join(" to ")}</td>
              </tr>
            ))}
          </tbody>
        ))}
      </table>
      <p class="muted small eval-foot">
        Error bars are the 95% interval over cases{bars.some((bar) => bar.score.by_run.length > 1) && ", and ± is the deviation between runs"}. The dashed line is a random pick, {chances}.
      </p>
    </>
  );
}
