import type { Instance } from '../api/types';
import { formatCount, formatDuration, NONE } from '../format/quantities';
import { StateBadge } from '../ui/badges';
import { Age } from '../ui/clock';
import { Panel } from '../ui/page';
import { type Column, Table } from '../ui/table';

const columns: Column<Instance>[] = [
  {
    header: 'State',
    width: 170,
    cell: ({ state, exitDetail }) => (
      <span className="fact">
        <StateBadge state={state} />
        <span className="faint truncate">{exitDetail}</span>
      </span>
    ),
  },
  {
    header: 'Process',
    cell: ({ id, host, pid }) => (
      <code title={id}>{[host, pid === null ? null : `pid ${pid}`].filter(Boolean).join(' · ') || id}</code>
    ),
  },
  { header: 'Version', width: 110, optional: true, cell: ({ version }) => version ?? NONE },
  { header: 'SDK', width: 90, optional: true, cell: ({ sdkVersion }) => sdkVersion ?? NONE },
  {
    header: 'Records dropped',
    width: 130,
    numeric: true,
    optional: true,
    cell: ({ dropped }) => (dropped > 0 ? formatCount(dropped) : NONE),
  },
  { header: 'Started', width: 116, numeric: true, optional: true, cell: ({ startedAt }) => <Age at={startedAt} /> },
  { header: 'Uptime', width: 104, numeric: true, cell: ({ uptimeMs }) => formatDuration(uptimeMs) },
  { header: 'Last heard', width: 130, numeric: true, optional: true, cell: (row) => <Age at={row.lastHeardAt} /> },
];

export function Instances({ instances }: { instances: Instance[] }) {
  if (instances.length === 0) {
    const why = 'None reports a heartbeat. Start the agent under a2ascope run to see them.';
    return <Panel title="Instances" aside={<span className="faint truncate">{why}</span>} />;
  }
  return (
    <Panel title="Instances">
      <Table label="Instances" columns={columns} rows={instances} keyOf={({ id }) => id} />
    </Panel>
  );
}

/** How many instances run, and how long the oldest of them has. */
export function uptimeOf(instances: Instance[]): { running: number; uptimeMs: number | null } {
  const uptimes = instances.filter(({ state }) => state === 'running').map(({ uptimeMs }) => uptimeMs);
  return { running: uptimes.length, uptimeMs: uptimes.length > 0 ? Math.max(...uptimes) : null };
}
