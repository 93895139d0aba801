import { type Metric, useMetrics } from '../api/agent-queries';
import { ChartCard } from '../charts/chart-card';
import { LINES_PER_CHART, labelsOf, meaningOf, metricPlots, readingsOf } from '../charts/metric-plots';
import { formatMeasure, NONE } from '../format/quantities';
import type { TimeRange } from '../format/time-range';
import { Loaded } from '../ui/notice';
import { Panel } from '../ui/page';
import { Pager } from '../ui/pager';
import { useUrlState } from '../ui/url-state';
import { useFirst } from '../ui/use-first';
import './agents.css';

const CHARTS_SHOWN = 6;
const MEANINGS = { value: 'latest', rate: 'latest rate', mean: 'latest mean' };

/** The OTLP metrics that an agent sends, by name. */
export function Metrics({ agent, range }: { agent: string; range: TimeRange }) {
  const [search] = useUrlState();
  return (
    <Loaded query={useMetrics(agent, range, search.get('cursor'))}>
      {({ items, next }) => (
        <>
          <MetricCharts metrics={items} />
          <Pager next={next} />
        </>
      )}
    </Loaded>
  );
}

function MetricCharts({ metrics }: { metrics: Metric[] }) {
  const charts = [...new Set(metrics.map(({ name }) => name))].sort().flatMap((name) => {
    const series = metrics.filter((metric) => metric.name === name);
    const labels = labelsOf(series);
    const count = Math.ceil(series.length / LINES_PER_CHART);
    return Array.from({ length: count }, (_, part) => {
      const share = <Item,>(items: Item[]) => items.slice(part * LINES_PER_CHART, (part + 1) * LINES_PER_CHART);
      const title = count > 1 ? `${name} (${part + 1} of ${count})` : name;
      return { title, series: share(series), labels: share(labels) };
    });
  });
  const [shown, more] = useFirst(charts, CHARTS_SHOWN);
  if (charts.length === 0) {
    const why = 'None in this time range. OTLP metrics with its service.name appear here.';
    return <Panel title="Metrics" aside={<span className="faint truncate">{why}</span>} />;
  }
  return (
    <>
      <header className="metrics-header">
        <h2>Metrics</h2>
        {more}
      </header>
      <div className="metrics">
        {shown.map((chart) => (
          <MetricChart key={chart.title} {...chart} />
        ))}
      </div>
    </>
  );
}

function MetricChart({ title, series, labels }: { title: string; series: Metric[]; labels: string[] }) {
  const lines = series.map((metric, index) => ({ label: labels[index] ?? '', readings: readingsOf(metric) }));
  const [first] = series;
  if (!first) return null;
  const { steps, plots } = metricPlots(lines);
  const latest = lines.flatMap(({ readings }) => readings.at(-1)?.value ?? []);
  const extremes = new Set([Math.min(...latest), Math.max(...latest)].map(formatMeasure));
  // In UCUM, 1 is no unit, and braces hold a plain word.
  const unit = first.unit.replace(/^1$|[{}]/g, '').replace(/^By$/, 'bytes') + (meaningOf(first) === 'rate' ? '/s' : '');
  return (
    <ChartCard
      title={title}
      hint={[title, first.description].filter(Boolean).join('\n')}
      figures={[
        {
          value: latest.length > 0 ? [...extremes].join(' to ') : NONE,
          unit: [unit, MEANINGS[meaningOf(first)]].filter(Boolean).join(', '),
        },
      ]}
      steps={steps}
      plots={plots}
      unit="measure"
      lines
      empty={plots.length === 0 && 'Its points hold nothing to draw yet.'}
    />
  );
}
