import "./charts.css";
import type { JSX, RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { stepLabel, timeTicks, valueTicks } from "./scale";

export interface Series {
  name: string;
  /** A class of charts.css. */
  colour: string;
  /** One for each step; undefined leaves a gap. */
  values: readonly (number | undefined)[];
}

interface Props {
  label: string;
  /** Bars are counts, and are stacked. */
  kind: "bars" | "lines";
  times: readonly string[];
  stepSeconds: number;
  series: readonly Series[];
  format: (value: number) => string;
}

/** Where a step's middle and a value are drawn. */
interface Plot {
  x: (index: number) => number;
  y: (value: number) => number;
  slot: number;
}

const height = 168;
const margin = { top: 8, right: 14, bottom: 22, left: 56 };
const labelWidth = 64;

function useWidth(element: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(400);
  useLayoutEffect(() => {
    const measure = (): void => setWidth(element.current?.clientWidth ?? 400);
    const observer = new ResizeObserver(measure);
    if (element.current) observer.observe(element.current);
    measure();
    return () => observer.disconnect();
  }, [element]);
  return width;
}

const stacked = (series: readonly Series[], index: number): number => series.reduce((sum, { values }) => sum + (values[index] ?? 0), 0);

function Bars({ series, plot: { x, y, slot } }: { series: readonly Series[]; plot: Plot }): JSX.Element {
  const width = Math.max(Math.min(slot * 0.76, 28), 1);
  return (
    <>
      {series.map(({ name, colour, values }, layer) => (
        <g key={name} class={colour}>
          {values.map((value = 0, i) => {
            const tall = Math.max(y(0) - y(value), 1);
            return value > 0 && <rect key={i} x={x(i) - width / 2} y={y(stacked(series.slice(0, layer), i)) - tall} width={width} height={tall} />;
          })}
        </g>
      ))}
    </>
  );
}

function Line({ series: { colour, values }, plot: { x, y }, at }: { series: Series; plot: Plot; at: number | undefined }): JSX.Element {
  const path = values.map((value, i) => (value === undefined ? "" : `${values[i - 1] === undefined ? "M" : "L"}${x(i)} ${y(value)}`));
  const dotted = (i: number): boolean => i === at || (values[i - 1] === undefined && values[i + 1] === undefined);
  return (
    <g class={colour}>
      <path d={path.join("")} />
      {values.map((value, i) => value !== undefined && dotted(i) && <circle key={i} cx={x(i)} cy={y(value)} r={3} />)}
    </g>
  );
}

/** Values over time. The pointer or the arrow keys pick a step, which the legend then reads out. */
export function TimeChart({ label, kind, times, stepSeconds, series, format }: Props): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const width = useWidth(box);
  const [picked, setPicked] = useState<number>();
  const last = times.length - 1;
  const at = picked === undefined ? undefined : Math.max(0, Math.min(picked, last));

  const highs = kind === "bars" ? times.map((_, i) => stacked(series, i)) : series.flatMap(({ values }) => values.map((value) => value ?? 0));
  const ticks = valueTicks(Math.max(0, ...highs), kind === "bars");
  const inner = Math.max(width - margin.left - margin.right, 1);
  const floor = height - margin.bottom;
  const slot = inner / times.length;
  const plot: Plot = { slot, x: (i) => margin.left + (i + 0.5) * slot, y: (value) => floor - (value / (ticks.at(-1) ?? 1)) * (floor - margin.top) };

  const reading = ({ values }: Series, index: number): string => (values[index] === undefined ? "–" : format(values[index]));
  const when = (index: number): string => stepLabel(times[index] ?? "", stepSeconds);
  const now = at ?? last;
  const move = (event: KeyboardEvent): void => {
    const to = { ArrowLeft: now - 1, ArrowDown: now - 1, ArrowRight: now + 1, ArrowUp: now + 1, Home: 0, End: last }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    setPicked(to);
  };

  return (
    <div class="chart">
      <div class="legend" aria-hidden="true">
        {series.map((one) => (
          <span key={one.name}><i class={one.colour} />{one.name} {at !== undefined && <b>{reading(one, at)}</b>}</span>
        ))}
        <span class="push">{at !== undefined && when(at)}</span>
      </div>
      <div
        ref={box} class="plot" tabIndex={0} role="slider" aria-label={label} aria-valuemin={0} aria-valuemax={last} aria-valuenow={now}
        aria-valuetext={`${when(now)}: ${series.map((one) => `${one.name} ${reading(one, now)}`).join(", ")}`}
        onKeyDown={move} onFocus={() => setPicked(now)} onBlur={() => setPicked(undefined)} onPointerLeave={() => setPicked(undefined)}
        onPointerMove={(event) => setPicked(Math.floor((event.clientX - event.currentTarget.getBoundingClientRect().left - margin.left) / slot))}
      >
        <svg width="100%" height={height} aria-hidden="true">
          {at !== undefined && <rect class="cursor" x={plot.x(at) - slot / 2} y={margin.top} width={slot} height={floor - margin.top} />}
          {ticks.map((tick) => (
            <g key={tick}>
              <line class={tick === 0 ? "axis" : "grid"} x1={margin.left} x2={margin.left + inner} y1={plot.y(tick)} y2={plot.y(tick)} />
              <text x={margin.left - 8} y={plot.y(tick) + 4} text-anchor="end">{tick === 0 ? "0" : format(tick)}</text>
            </g>
          ))}
          {timeTicks(times, stepSeconds, Math.floor(inner / labelWidth)).map(({ index, text }) => (
            <text key={index} x={plot.x(index)} y={height - 5} text-anchor="middle">{text}</text>
          ))}
          {kind === "bars" ? <Bars series={series} plot={plot} /> : series.map((one) => <Line key={one.name} series={one} plot={plot} at={at} />)}
        </svg>
      </div>
    </div>
  );
}
