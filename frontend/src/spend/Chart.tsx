import { type ReactNode, useMemo } from "react";
import uPlot from "uplot";
import { type Plot, usePlot } from "../ui/plot";
import { type Metric, metrics, type Series, type Step } from "./series";

interface ChartProps {
  title: string;
  step: Step;
  steps: readonly number[];
  series: readonly Series[];
  metric: Metric;
}

const height = 260;
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const stepFormats: Record<Step, Intl.DateTimeFormatOptions> = {
  hour: { weekday: "short", hour: "numeric", minute: "2-digit" },
  day: { month: "short", day: "numeric" },
  month: { month: "short", year: "numeric" },
};
const roundNumbers = Array.from({ length: 20 }, (_, i) => [1, 2, 5].map((n) => n * 10 ** (i - 5))).flat();
const wholeNumbers = roundNumbers.filter((n) => n >= 1);

/** Stacked bars, with a legend that gives the figures of the step under the pointer. */
export function Chart({ title, step, steps, series, metric }: ChartProps): ReactNode {
  const plot = useMemo(() => plotOf({ step, steps, series, metric }), [step, steps, series, metric]);
  const [frame, pointed] = usePlot(plot);

  const figure = ({ values }: Series): number | null =>
    pointed === null ? values.reduce<number>((sum, value) => sum + (value ?? 0), 0) : (values[pointed] ?? null);
  return (
    <figure className="card spend-chart">
      <figcaption className="row">
        <h2>{title}</h2>
        <span className="muted">{pointed === null ? "in all" : stepLabel(step, steps[pointed])}</span>
      </figcaption>
      <div ref={frame} className="spend-plot" role="img" aria-label={`${title}, as bars for each ${step}`} />
      <ul className="row spend-legend" aria-label="Legend">
        {series.map((one) => (
          <li key={one.colour}>
            <span className="swatch" style={{ background: one.colour }} />
            <span className="truncate muted">{one.label}</span> {metric.format(figure(one))}
          </li>
        ))}
      </ul>
    </figure>
  );
}

function stepLabel(step: Step, at: number | undefined): string {
  return at === undefined ? "" : new Date(at).toLocaleString(undefined, stepFormats[step]);
}

function plotOf({ step, steps, series, metric }: Omit<ChartProps, "title">): Plot {
  let top = steps.map(() => 0);
  // Each bar reaches from zero to the top of its part, so the highest is painted first.
  const layers = series
    .map(({ colour, values }) => {
      top = top.map((below, i) => below + (values[i] ?? 0));
      return { colour, top };
    })
    .reverse();
  const dollars = metric === metrics.cost;
  const options: Plot["options"] = {
    height,
    cursor: { points: { show: false } },
    scales: {
      x: { time: false, range: [-0.5, steps.length - 0.5] },
      y: { range: (_, __, most) => [0, most * 1.1 || 1] },
    },
    axes: [
      {
        size: 28,
        space: 90,
        incrs: wholeNumbers,
        grid: { show: false },
        values: (_, indexes) => indexes.map((index) => stepLabel(step, steps[index])),
      },
      {
        size: 56,
        space: 44,
        incrs: dollars ? roundNumbers : wholeNumbers,

        values: (_, values) => values.map((value) => (dollars ? "$" : "") + compact.format(value)),
      },
    ],
    series: [
      {},
      ...layers.map(({ colour }) => ({
        fill: colour,
        width: 0,
        points: { show: false },
        paths: uPlot.paths.bars?.({ size: [0.7, 64] }),
      })),
    ],
  };
  return { options, data: [steps.map((_, index) => index), ...layers.map((layer) => layer.top)] };
}
