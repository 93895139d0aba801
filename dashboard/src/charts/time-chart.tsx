import { memo, useCallback, useLayoutEffect, useRef } from 'react';
import { Bar, CartesianGrid, ComposedChart, Line, ReferenceLine, Tooltip, XAxis, YAxis } from 'recharts';
import { formatCompact, formatCount, formatDuration, formatMeasure } from '../format/quantities';
import { formatDay, formatMinute, formatMoment, formatSecond } from '../format/times';
import { formatDollars } from '../format/usage';
import type { Marks } from './marks';
import type { Plot, Steps } from './plots';
import { MarkSwatch, markPath, Swatch } from './swatch';
import { timeTicks } from './ticks';

export interface TimeChartProps {
  title: string;
  steps: Steps;
  plots: Plot[];
  marks?: Marks[];
  unit: keyof typeof UNITS;
  /** Stacked bars by default. */
  lines?: boolean;
  onPick?(step: { from: string; to: string }): void;
}

const UNITS = {
  count: { format: formatCount, formatTick: formatCompact, fractions: false },
  duration: { format: formatDuration, formatTick: formatDuration, fractions: false },
  dollars: { format: formatDollars, formatTick: formatDollars, fractions: true },
  measure: { format: formatMeasure, formatTick: formatMeasure, fractions: true },
};

const TICK_FORMATS = { second: formatSecond, minute: formatMinute, day: formatDay };
const tick = { fill: 'var(--text-faint)', fontSize: 11 };
const MARK_PITCH = 11;

/** Recharts replaces every bar when it renders, even under a click, so it renders only when what it shows has changed. */
const StillChart = memo(Chart, (before, after) => JSON.stringify(before) === JSON.stringify(after));

export default function TimeChart({ onPick, ...shown }: TimeChartProps) {
  const latestPick = useRef(onPick);
  useLayoutEffect(() => {
    latestPick.current = onPick;
  });
  const pick = useCallback((step: { from: string; to: string }) => latestPick.current?.(step), []);
  return <StillChart {...shown} onPick={onPick && pick} />;
}

function Chart({ title, steps, plots, marks = [], unit, lines = false, onPick }: TimeChartProps) {
  const tooltip = useRef<HTMLDivElement>(null);
  const rows = steps.starts.map((at, index) => ({ at, index }));
  const { ticks, precision } = timeTicks(steps.starts, steps.stepMs, -new Date().getTimezoneOffset() * 60_000);
  const { format, formatTick, fractions } = UNITS[unit];
  const valueIn = (plot: Plot) => (row: { index: number }) => plot.values[row.index];
  const marksAt = (index: number) => marks.filter(({ counts }) => counts[index]);

  function pickStep(at: unknown) {
    if (typeof at === 'string') onPick?.({ from: at, to: new Date(Date.parse(at) + steps.stepMs).toISOString() });
  }

  function drawTooltip({ label }: { label?: string | number }) {
    const row = rows.find(({ at }) => at === label);
    if (!row) return null;
    return (
      <div ref={tooltip} className="chart-tooltip" data-at={row.at} role="status">
        <strong>{formatMoment(row.at)}</strong>
        {plots.map((plot) => (
          <span key={plot.label} className="chart-key">
            <Swatch plot={plot} line={lines} />
            <span className="truncate">{plot.label}</span>
            <span className="chart-tooltip-value">
              {plot.values[row.index] === null ? 'none' : format(plot.values[row.index] ?? 0)}
            </span>
          </span>
        ))}
        {marksAt(row.index).map((kind) => (
          <span key={kind.label} className="chart-key">
            <MarkSwatch marks={kind} />
            {kind.label}
            <span className="chart-tooltip-value">{formatCount(kind.counts[row.index] ?? 0)}</span>
          </span>
        ))}
        {onPick && <span className="faint">Click for its conversations</span>}
      </div>
    );
  }

  return (
    // The chart inside takes the focus, and its arrow keys move the tooltip.
    <div
      className={onPick ? 'chart-pickable' : 'chart-still'}
      onKeyDownCapture={(event) => event.key === 'Enter' && pickStep(tooltip.current?.dataset.at)}
    >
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
          allowDecimals={fractions}
          tickFormatter={(value: number) => (value === 0 ? '0' : formatTick(value))}
          tick={tick}
          tickLine={false}
          axisLine={false}
        />
        <Tooltip
          content={drawTooltip}
          filterNull={false}
          isAnimationActive={false}
          cursor={{ stroke: 'var(--border-strong)' }}
        />
        {plots.map((plot) =>
          lines ? (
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
          ) : (
            <Bar
              key={plot.label}
              dataKey={valueIn(plot)}
              stackId="all"
              fill={plot.color}
              maxBarSize={28}
              isAnimationActive={false}
            />
          ),
        )}
        {marks.length > 0 && (
          // With no values, this is what gives the chart its axes.
          <Line dataKey={() => 0} stroke="none" dot={false} activeDot={false} isAnimationActive={false} />
        )}
        {rows
          .filter(({ index }) => marksAt(index).length > 0)
          .map(({ at, index }) => (
            <ReferenceLine
              key={at}
              x={at}
              stroke="var(--text-faint)"
              strokeDasharray="2 3"
              label={({ viewBox }) => (
                <g>
                  {marksAt(index).map(({ label, shape, color }, place) => (
                    <path
                      key={label}
                      className="chart-mark"
                      d={markPath(shape, viewBox.x, viewBox.y - 3 + place * MARK_PITCH)}
                      fill={color}
                    />
                  ))}
                </g>
              )}
            />
          ))}
      </ComposedChart>
    </div>
  );
}
