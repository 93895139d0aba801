import { lazy, type ReactNode, Suspense } from 'react';
import { Link, useNavigate } from 'react-router';
import { useSeries } from '../api/queries';
import { formatCount, formatDuration, formatShare, plural } from '../format/quantities';
import { rangeParams, type TimeRange } from '../format/time-range';
import { paths } from '../shell/paths';
import { Loaded, Loading } from '../ui/notice';
import { deadlockMarks, errorPlots, hasData, latencyPlots, trafficPlots } from './plots';
import { MarkSwatch, Swatch } from './swatch';
import type { TimeChartProps } from './time-chart';
import './activity.css';

// Recharts is as large as the rest of the dashboard, and a conversation needs none of it.
const TimeChart = lazy(() => import('./time-chart'));

/** Totals and charts of the calls to `callee`, of those from `caller`, or of all. */
export function Activity({ range, ...between }: { range: TimeRange; caller?: string; callee?: string }) {
  const navigate = useNavigate();
  const agent = between.callee ?? between.caller;
  const leadsTo = (errors?: 'true') => ({
    to: paths.conversations({ agent, errors, ...rangeParams(range) }),
    onPick: (step: { from: string; to: string }) => navigate(paths.conversations({ agent, errors, ...step })),
  });

  return (
    <div className="activity">
      <Loaded query={useSeries(between, range)}>
        {(series) => (
          <>
            <ChartCard
              title="Traffic"
              figures={[
                [formatCount(series.total.calls), series.total.calls === 1 ? 'call' : 'calls'],
                [formatCount(series.total.messages), series.total.messages === 1 ? 'message' : 'messages'],
              ]}
              series={series}
              plots={trafficPlots(series)}
              unit="count"
              empty="No calls in this time range."
              {...leadsTo()}
            />
            <ChartCard
              title="Errors"
              figures={[
                [formatCount(series.total.errors), series.total.errors === 1 ? 'error' : 'errors'],
                [formatShare(series.total.errors, series.total.calls), 'of calls'],
              ]}
              series={series}
              plots={errorPlots(series)}
              marks={series.deadlocks > 0 ? deadlockMarks(series) : undefined}
              aside={
                <Link
                  className="chart-key chart-aside"
                  to={paths.findings({ kind: 'deadlock', ...rangeParams(range) })}
                >
                  {series.deadlocks > 0 && <MarkSwatch plot={deadlockMarks(series)} />}
                  {plural(series.deadlocks, 'deadlock')}
                </Link>
              }
              unit="count"
              empty="No errors in this time range."
              {...leadsTo('true')}
            />
            <ChartCard
              title="Latency of sends"
              figures={[
                [formatDuration(series.total.p50Ms), 'p50'],
                [formatDuration(series.total.p95Ms), 'p95'],
                [formatDuration(series.total.p99Ms), 'p99'],
              ]}
              series={series}
              plots={latencyPlots(series)}
              unit="duration"
              empty="No send ended in this time range."
              {...leadsTo()}
            />
          </>
        )}
      </Loaded>
    </div>
  );
}

interface ChartCardProps extends TimeChartProps {
  figures: [value: string, unit: string][];
  /** The conversations behind the figures. */
  to: string;
  empty: string;
  aside?: ReactNode;
}

function ChartCard({ figures, to, empty, aside, ...chart }: ChartCardProps) {
  return (
    <section className="panel chart" aria-label={chart.title}>
      <h2 className="chart-title">{chart.title}</h2>
      {aside}
      <Link className="chart-figures" to={to}>
        {figures.map(([value, unit]) => (
          <span key={unit}>
            <strong className="chart-figure">{value}</strong> {unit}
          </span>
        ))}
      </Link>
      {hasData(chart.plots) || chart.marks ? (
        <>
          <div className="chart-body">
            <Suspense fallback={<Loading />}>
              <TimeChart {...chart} />
            </Suspense>
          </div>
          <ul className="chart-legend">
            {chart.plots.map((plot) => (
              <li key={plot.label} className="chart-key" title={plot.label}>
                <Swatch plot={plot} line={chart.unit === 'duration'} />
                <span className="truncate">{plot.label}</span>
              </li>
            ))}
          </ul>
        </>
      ) : (
        <p className="panel-empty">{empty}</p>
      )}
    </section>
  );
}
