import { Bar, CartesianGrid, ComposedChart, Line, ReferenceLine, Tooltip, XAxis, YAxis } from 'recharts';
import type { Series } from '../api/types';
import { formatCompact, formatCount, formatDuration } from '../format/quantities';
import { formatDay, formatMinute, formatMoment, formatSecond } from '../format/times';
import type { Plot } from './plots';
import { MarkSwatch, markPath, Swatch } from './swatch';
import { timeTicks } from './ticks';

export interface TimeChartProps {
  title: string;
  series: Series;
  plots: Plot[];
  /** Events, drawn as a mark above each step that has any. */
  marks?: Plot;
  /** Counts are stacked bars, and durations lines. */
  unit: 'count' | 'duration';
  onPick(step: { from: string; to: string }): void;
}

const TICK_FORMATS = { second: formatSecond, minute: formatMinute, day: formatDay };

const tick = { fill: 'var(--text-faint)', fontSize: 11 };

export default function TimeChart({ title, series, plots, marks, unit, onPick }: TimeChartProps) {
  const rows = series.points.map(({ at }, index) => ({ at, index }));
  const utcOffsetMs = -new Date().getTimezoneOffset() * 60_000;
  const { ticks, precision } = timeTicks(
    rows.map(({ at }) => at),
    series.stepMs,
    utcOffsetMs,
  );
  const format = unit === 'count' ? formatCount : formatDuration;
  const valueIn = (plot: Plot) => (row: { index: number }) => plot.values[row.index];

  function pickStep(at: unknown) {
    if (typeof at === 'string') onPick({ from: at, to: new Date(Date.parse(at) + series.stepMs).toISOString() });
  }

  function drawTooltip({ label }: { label?: string | number }) {
    const row = rows.find(({ at }) => at === label);
    if (!row) return null;
    return (
      <div className="chart-tooltip">
        <strong>{formatMoment(row.at)}</strong>
        {plots.map((plot) => (
          <span key={plot.label} className="chart-key">
            <Swatch plot={plot} line={unit === 'duration'} />
            <span className="truncate">{plot.label}</span>
            <span className="chart-tooltip-value">
              {plot.values[row.index] === null ? 'none' : format(plot.values[row.index] ?? 0)}
            </span>
          </span>
        ))}
        {marks && Boolean(marks.values[row.index]) && (
          <span className="chart-key">
            <MarkSwatch plot={marks} />
            {marks.label}
            <span className="chart-tooltip-value">{formatCount(marks.values[row.index] ?? 0)}</span>
          </span>
        )}
        <span className="faint">Click for its conversations</span>
      </div>
    );
  }

  return (
    <ComposedChart
      responsive
      className="chart-plot"
      aria-label={title}
      data={rows}
      margin={{ top: 12, right: 16, bottom: 0, left: 8 }}
      barCategoryGap="14%"
      onClick={(state) => pickStep(state.activeLabel)}
    >
      <CartesianGrid vertical={false} stroke="var(--border)" />
      <XAxis
        dataKey="at"
        ticks={ticks}
        tickFormatter={TICK_FORMATS[precision]}
        tick={tick}
        tickLine={false}
        minTickGap={12}
        height={24}
        stroke="var(--border-strong)"
      />
      <YAxis
        width="auto"
        tickCount={4}
        allowDecimals={false}
        tickFormatter={(value: number) =>
          unit === 'count' || value === 0 ? formatCompact(value) : formatDuration(value)
        }
        tick={tick}
        tickLine={false}
        axisLine={false}
      />
      <Tooltip content={drawTooltip} isAnimationActive={false} cursor={{ stroke: 'var(--border-strong)' }} />
      {plots.map((plot) =>
        unit === 'count' ? (
          <Bar
            key={plot.label}
            dataKey={valueIn(plot)}
            stackId="all"
            fill={plot.color}
            maxBarSize={28}
            isAnimationActive={false}
          />
        ) : (
          <Line
            key={plot.label}
            dataKey={valueIn(plot)}
            stroke={plot.color}
            strokeWidth={1.6}
            strokeDasharray={plot.dash}
            // A step between two empty ones has no line, only its dot.
            dot={{ r: 1.6, fill: plot.color, strokeWidth: 0 }}
            activeDot={{ r: 3.5, stroke: 'var(--surface)' }}
            isAnimationActive={false}
          />
        ),
      )}
      {marks && (
        // With no bars, this is what gives the chart its axes.
        <Line dataKey={() => 0} stroke="none" dot={false} activeDot={false} isAnimationActive={false} />
      )}
      {rows
        .filter(({ index }) => marks?.values[index])
        .map(({ at }) => (
          <ReferenceLine
            key={at}
            x={at}
            stroke="var(--text-faint)"
            strokeDasharray="2 3"
            label={({ viewBox }) => (
              <path className="chart-mark" d={markPath(viewBox.x, viewBox.y - 3)} fill={marks?.color} />
            )}
          />
        ))}
    </ComposedChart>
  );
}
