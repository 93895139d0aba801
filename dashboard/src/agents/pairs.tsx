import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { usePairs } from '../api/queries';
import type { Pair } from '../api/types';
import { formatCount, formatDuration, plural } from '../format/quantities';
import { rangeParams, type TimeRange } from '../format/time-range';
import { formatCost } from '../format/usage';
import { paths } from '../shell/paths';
import { AgentName } from '../ui/agent-name';
import { ErrorCount } from '../ui/badges';
import { Age } from '../ui/clock';
import { Loaded } from '../ui/notice';
import { Panel } from '../ui/page';
import { type Column, Table } from '../ui/table';
import './agents.css';

function figuresFor(range: TimeRange): Column<Pair>[] {
  const behind = ({ caller, callee }: Pair, figure: ReactNode, label: string, errors?: 'true') => (
    <Link
      className="row-action figure-link"
      aria-label={`${label} from ${caller ?? 'users'} to ${callee}`}
      to={paths.conversations({ caller: caller ?? undefined, callee, errors, ...rangeParams(range) })}
    >
      {figure}
    </Link>
  );
  const figure = (header: string, width: number, cell: Column<Pair>['cell']) => ({
    header,
    width,
    cell,
    numeric: true,
  });
  const optional = (column: Column<Pair>) => ({ ...column, optional: true });
  return [
    figure('Calls', 64, (pair) => behind(pair, formatCount(pair.stats.calls), plural(pair.stats.calls, 'call'))),
    optional(figure('Messages', 96, ({ stats }) => formatCount(stats.messages))),
    figure('Errors', 68, (pair) => {
      const count = <ErrorCount count={pair.stats.errors} />;
      return pair.stats.errors > 0 ? behind(pair, count, plural(pair.stats.errors, 'error'), 'true') : count;
    }),
    optional(figure('p50', 96, ({ stats }) => formatDuration(stats.p50Ms))),
    figure('p95', 88, ({ stats }) => formatDuration(stats.p95Ms)),
    optional(figure('p99', 96, ({ stats }) => formatDuration(stats.p99Ms))),
    optional(figure("Callee's cost", 130, ({ usage }) => formatCost(usage))),
    optional(figure('Last seen', 120, (pair) => <Age at={pair.lastSeenAt} />)),
  ];
}

/** Who calls an agent, and whom it calls. */
export function Pairs({ agent, range }: { agent: string; range: TimeRange }) {
  return (
    <Loaded query={usePairs(agent, range)}>
      {({ items }) => (
        <>
          <PairTable
            title="Callers"
            other="caller"
            pairs={items.filter((pair) => pair.callee === agent)}
            range={range}
          />
          <PairTable
            title="Callees"
            other="callee"
            pairs={items.filter((pair) => pair.caller === agent)}
            range={range}
          />
        </>
      )}
    </Loaded>
  );
}

interface PairTableProps {
  title: string;
  /** Which end of each pair is the other agent. */
  other: 'caller' | 'callee';
  pairs: Pair[];
  range: TimeRange;
}

function PairTable({ title, other, pairs, range }: PairTableProps) {
  if (pairs.length === 0) return <Panel title={title} aside={<span className="faint">None in this time range</span>} />;

  function drawName(pair: Pair) {
    const name = pair[other];
    if (name === null) return <AgentName name={null} />;
    return (
      <Link className="row-link" to={paths.agent(name, rangeParams(range))}>
        <AgentName name={name} />
      </Link>
    );
  }

  return (
    <Panel title={title}>
      <Table
        label={title}
        columns={[{ header: 'Agent', cell: drawName }, ...figuresFor(range)]}
        rows={pairs.toSorted((a, b) => (a[other] ?? '').localeCompare(b[other] ?? ''))}
        keyOf={(pair) => pair[other] ?? ''}
      />
    </Panel>
  );
}
