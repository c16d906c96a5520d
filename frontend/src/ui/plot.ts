import { type RefObject, useEffect, useRef, useState } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";

export interface Plot {
  data: uPlot.AlignedData;
  options: Pick<uPlot.Options, "height" | "cursor" | "scales" | "axes" | "series">;
}

/**
 * Draws a chart as wide as the element that gets the ref, and again whenever `plot` is another object.
 * It also returns the index of the values under the pointer.
 */
export function usePlot(plot: Plot): [frame: RefObject<HTMLDivElement | null>, pointed: number | null] {
  const frame = useRef<HTMLDivElement>(null);
  const [pointed, setPointed] = useState<number | null>(null);
  useEffect(() => {
    const element = frame.current;
    if (!element) return;
    const look: uPlot.Axis = {
      stroke: "#7d8594",
      font: `11px ${getComputedStyle(element).fontFamily}`,
      ticks: { show: false },
      grid: { stroke: "#858c9926", width: 1 },
    };
    const options: uPlot.Options = {
      ...plot.options,
      width: element.clientWidth,
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, ...plot.options.cursor },
      axes: plot.options.axes?.map((axis) => ({ ...look, ...axis })),
      hooks: { setCursor: [({ cursor }) => setPointed(cursor.idx ?? null)] },
    };
    const chart = new uPlot(options, plot.data, element);
    const resizes = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height: chart.height }));
    resizes.observe(element);
    return () => {
      resizes.disconnect();
      chart.destroy();
    };
  }, [plot]);
  return [frame, pointed];
}
