import { Link } from 'react-router';
import { usePairs } from '../api/queries';
import type { Pair } from '../api/types';
import { formatCount, formatDuration } from '../format/quantities';
import { rangeParams, type TimeRange } from '../format/time-range';
import { paths } from '../shell/paths';
import { AgentName } from '../ui/agent-name';
import { ErrorCount } from '../ui/badges';
import { Age } from '../ui/clock';
import { Loaded } from '../ui/notice';
import { Panel } from '../ui/page';
import { type Column, Table } from '../ui/table';

const figures: Column<Pair>[] = [
  { header: 'Calls', width: 72, numeric: true, cell: ({ stats }) => formatCount(stats.calls) },
  { header: 'Messages', width: 96, numeric: true, optional: true, cell: ({ stats }) => formatCount(stats.messages) },
  { header: 'Errors', width: 72, numeric: true, cell: ({ stats }) => <ErrorCount count={stats.errors} /> },
  { header: 'p50', width: 96, numeric: true, optional: true, cell: ({ stats }) => formatDuration(stats.p50Ms) },
  { header: 'p95', width: 96, numeric: true, cell: ({ stats }) => formatDuration(stats.p95Ms) },
  { header: 'p99', width: 96, numeric: true, optional: true, cell: ({ stats }) => formatDuration(stats.p99Ms) },
  { header: 'Last seen', width: 130, numeric: true, optional: true, cell: (pair) => <Age at={pair.lastSeenAt} /> },
];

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
        columns={[{ header: 'Agent', cell: drawName }, ...figures]}
        rows={pairs.toSorted((a, b) => (a[other] ?? '').localeCompare(b[other] ?? ''))}
        keyOf={(pair) => pair[other] ?? ''}
      />
    </Panel>
  );
}
