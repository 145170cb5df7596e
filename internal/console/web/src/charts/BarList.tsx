import "./charts.css";
import type { JSX } from "preact";
import { Link } from "../router";

export interface BarRow {
  key: string;
  label: string;
  value: number;
  /** The value as it should read, such as "1,200 tokens". */
  text: string;
  /** Where the label leads. */
  to?: string | undefined;
  /** Which of the theme's six colours, from 1; higher numbers go round again. */
  series?: number | undefined;
}

/** A bar whose length is a share of its box. The value must also be given as text. */
export function Bar({ share, series = 1 }: { share: number; series?: number | undefined }): JSX.Element {
  return (
    <svg class="bar" aria-hidden="true">
      {share > 0 && <rect class={`series-${((series + 5) % 6) + 1}`} width={`${Math.max(share * 100, 0.8)}%`} height="100%" rx={2} />}
    </svg>
  );
}

/** Labelled bars on one scale, in the order given. */
export function BarList({ label, rows }: { label: string; rows: readonly BarRow[] }): JSX.Element {
  const most = rows.reduce((high, row) => Math.max(high, row.value), 0);
  return (
    <ul class="bar-list" aria-label={label}>
      {rows.map((row) => (
        <li key={row.key}>
          {row.to === undefined
            ? <span class="clip" title={row.label}>{row.label}</span>
            : <Link class="clip" to={row.to} title={row.label}>{row.label}</Link>}
          <Bar share={row.value / most} series={row.series} />
          <span class="number muted">{row.text}</span>
        </li>
      ))}
    </ul>
  );
}
