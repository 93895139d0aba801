import { lazy, type ReactNode, Suspense } from 'react';
import { Link } from 'react-router';
import { Loading } from '../ui/notice';
import { MarkSwatch, Swatch } from './swatch';
import type { TimeChartProps } from './time-chart';
import './activity.css';

// Recharts is as large as the rest of the dashboard, and a conversation needs none of it.
const TimeChart = lazy(() => import('./time-chart'));

export interface Figure {
  value: string;
  unit: string;
  /** The conversations behind it. */
  to?: string;
}

interface ChartCardProps extends TimeChartProps {
  figures: Figure[];
  /** Stands in place of the chart. */
  empty: string | false;
  hint?: string;
  aside?: ReactNode;
}

export function ChartCard({ figures, empty, hint, aside, ...chart }: ChartCardProps) {
  return (
    <section className="panel chart" aria-label={chart.title}>
      <h2 className="chart-title truncate" title={hint}>
        {chart.title}
      </h2>
      {aside}
      <div className="chart-figures">
        {figures.map(({ value, unit, to }) => {
          const text = (
            <>
              <strong className="chart-figure">{value}</strong> {unit}
            </>
          );
          return to ? (
            <Link key={unit} to={to}>
              {text}
            </Link>
          ) : (
            <span key={unit} className="truncate">
              {text}
            </span>
          );
        })}
      </div>
      {empty ? (
        <p className="panel-empty">{empty}</p>
      ) : (
        <>
          <div className="chart-body">
            <Suspense fallback={<Loading />}>
              <TimeChart {...chart} />
            </Suspense>
          </div>
          <ul className="chart-legend">
            {chart.plots.map((plot) => (
              <li key={plot.label} className="chart-key" title={plot.label}>
                <Swatch plot={plot} line={chart.lines ?? false} />
                <span className="truncate">{plot.label}</span>
              </li>
            ))}
            {chart.marks?.map((marks) => (
              <li key={marks.label} className="chart-key">
                <MarkSwatch marks={marks} />
                {marks.label}
              </li>
            ))}
          </ul>
        </>
      )}
    </section>
  );
}
