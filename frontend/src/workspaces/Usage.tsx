import { ChartLine } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import type { Workspace, WorkspaceSample } from "../api/wire.gen";
import { formatBytes, formatTime } from "../ui/format";
import { type Plot, usePlot } from "../ui/plot";
import { Empty, Pending } from "../ui/states";
import { useUsage } from "./api";

interface Measure {
  title: string;
  value: (sample: WorkspaceSample) => number | null;
  limit: (workspace: Workspace) => number;
  format: (value: number | null) => string;
  /** The steps that its axis may have. */
  steps?: number[];
}

const powersOfTwo = Array.from({ length: 36 }, (_, i) => 2 ** (10 + i));
const formatCPUs = (cpus: number | null): string => `${Number(cpus?.toFixed(3))}`;

const measures: readonly Measure[] = [
  { title: "CPU", value: (s) => s.cpus, limit: (w) => w.cpus, format: formatCPUs },
  { title: "Memory", value: (s) => s.memory, limit: (w) => w.memory, format: formatBytes, steps: powersOfTwo },
  { title: "Disk", value: (s) => s.disk, limit: (w) => w.storage, format: formatBytes, steps: powersOfTwo },
];

export function Usage({ workspace }: { workspace: Workspace }): ReactNode {
  const { data: samples, error, refetch } = useUsage(workspace.id);
  if (!samples) return <Pending what="its usage" error={error} retry={refetch} />;
  if (samples.length === 0) return <Empty icon={ChartLine} title="Nothing has been measured yet" />;
  return (
    <div className="workspace-cards">
      {measures.map((measure) => (
        <Chart key={measure.title} measure={measure} samples={samples} limit={measure.limit(workspace)} />
      ))}
    </div>
  );
}

function Chart(props: { measure: Measure; samples: readonly WorkspaceSample[]; limit: number }): ReactNode {
  const { measure, samples, limit } = props;
  const plot = useMemo(() => plotOf(measure, samples, limit), [measure, samples, limit]);
  const [frame, pointed] = usePlot(plot);
  const sample = samples.at(pointed ?? -1);
  const value = sample ? measure.value(sample) : null;
  return (
    <figure className="card workspace-chart">
      <figcaption className="row">
        <h2>{measure.title}</h2>
        <span>
          {value === null ? "Not measured on this runner" : `${measure.format(value)} of ${measure.format(limit)}`}
        </span>
        <span className="muted">{formatTime(sample?.at)}</span>
      </figcaption>
      <div ref={frame} role="img" aria-label={`${measure.title} since the workspace's latest start`} />
    </figure>
  );
}

function plotOf(measure: Measure, samples: readonly WorkspaceSample[], limit: number): Plot {
  const clock = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });
  const minutes = [1, 2, 5, 10, 15, 30, 60, 120, 240, 720, 1440, 10080].map((n) => 60 * n);
  const options: Plot["options"] = {
    height: 200,
    scales: {
      x: {
        range: ({ data: [times] }) => [times[0] ?? 0, Math.max(times[times.length - 1] ?? 0, (times[0] ?? 0) + 120)],
      },
      y: { range: (_, __, most) => [0, Math.max(1.2 * most, limit / 20)] },
    },
    axes: [
      {
        size: 28,
        space: 80,
        incrs: minutes,
        values: (_, times) => times.map((at) => clock.format(1000 * at)),
      },
      {
        size: 60,
        space: 40,
        values: (_, values) => values.map(measure.format),
        ...(measure.steps && { incrs: measure.steps }),
      },
    ],
    series: [{}, { stroke: "#5b8def", fill: "#5b8def26", width: 1.5 }],
  };
  return { options, data: [samples.map(({ at }) => Date.parse(at) / 1000), samples.map(measure.value)] };
}
