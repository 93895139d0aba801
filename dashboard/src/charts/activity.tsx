import { Link, useNavigate } from 'react-router';
import { useSeries } from '../api/queries';
import type { Series } from '../api/types';
import { formatCount, formatDuration, formatShare, plural } from '../format/quantities';
import { rangeParams, type TimeRange } from '../format/time-range';
import { formatCost, formatTokens } from '../format/usage';
import { paths } from '../shell/paths';
import { Loaded } from '../ui/notice';
import { ChartCard } from './chart-card';
import { type AgentEvent, deadlockMarks, eventMarks } from './marks';
import { errorPlots, hasData, latencyPlots, stepsOf, trafficPlots, usagePlots } from './plots';

interface ActivityProps {
  range: TimeRange;
  caller?: string;
  callee?: string;
  events?: AgentEvent[];
}

/** Totals and charts of the calls to `callee`, of those from `caller`, or of all. */
export function Activity(props: ActivityProps) {
  const { caller, callee, range } = props;
  return (
    <div className="activity">
      <Loaded query={useSeries({ caller, callee }, range)}>{(series) => <Charts {...props} series={series} />}</Loaded>
    </div>
  );
}

/** Percentiles come rounded to three digits, perhaps upwards, and the send that set one must still be found. */
const atLeast = (ms: number | null) => (ms === null ? undefined : String(Math.floor(ms * 0.99)));

function Charts({ series, range, caller, callee, events = [] }: ActivityProps & { series: Series }) {
  const navigate = useNavigate();
  const { total, usage } = series;
  const steps = stepsOf(series);
  const marks = eventMarks(events, steps);
  const [traffic, errors, latency] = [trafficPlots(series), errorPlots(series), latencyPlots(series)];
  const spent = usagePlots(series);

  const behind = (filters = {}) => paths.conversations({ caller, callee, ...filters, ...rangeParams(range) });
  const picking = (filters = {}) => ({
    steps,
    marks,
    onPick: (step: object) => navigate(paths.conversations({ caller, callee, ...filters, ...step })),
  });
  const counted = (count: number, noun: string, to: string) => ({
    value: formatCount(count),
    unit: count === 1 ? noun : `${noun}s`,
    to,
  });
  const failed = { errors: 'true' };

  return (
    <>
      <ChartCard
        title="Traffic"
        figures={[counted(total.calls, 'call', behind()), counted(total.messages, 'message', behind())]}
        plots={traffic}
        unit="count"
        empty={!hasData(traffic) && marks.length === 0 && 'No calls in this time range.'}
        {...picking()}
      />
      <ChartCard
        title="Errors"
        figures={[
          counted(total.errors, 'error', behind(failed)),
          { value: formatShare(total.errors, total.calls), unit: 'of calls', to: behind(failed) },
        ]}
        plots={errors}
        aside={
          <Link className="chart-key chart-aside" to={paths.findings({ kind: 'deadlock', ...rangeParams(range) })}>
            {plural(series.deadlocks, 'deadlock')}
          </Link>
        }
        unit="count"
        empty={!hasData(errors) && series.deadlocks === 0 && 'No errors in this time range.'}
        {...picking(failed)}
        marks={[...deadlockMarks(series), ...marks]}
      />
      <ChartCard
        title="Latency of sends"
        figures={(['p50', 'p95', 'p99'] as const).map((unit) => ({
          value: formatDuration(total[`${unit}Ms`]),
          unit,
          to: behind({ minDurationMs: atLeast(total[`${unit}Ms`]) }),
        }))}
        plots={latency}
        unit="duration"
        lines
        empty={!hasData(latency) && 'No send ended in this time range.'}
        {...picking()}
      />
      <ChartCard
        title={caller ? "Its callees' cost" : 'Cost'}
        figures={[
          { value: formatCost(usage), unit: 'cost', to: behind() },
          { value: formatTokens(usage), unit: 'tokens', to: behind() },
        ]}
        {...spent}
        empty={
          !hasData(spent.plots) &&
          (usage.modelCalls > 0
            ? `${plural(usage.modelCalls, 'model call')}, with nothing to count.`
            : 'No model call in this time range. They are read from GenAI, OpenInference and OpenLLMetry spans.')
        }
        {...picking()}
      />
    </>
  );
}
