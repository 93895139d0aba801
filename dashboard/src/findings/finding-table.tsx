import { Link } from 'react-router';
import type { FindingGroup } from '../api/types';
import { formatCount, NONE } from '../format/quantities';
import { formatMoment } from '../format/times';
import { paths } from '../shell/paths';
import { AgentName } from '../ui/agent-name';
import { Age } from '../ui/clock';
import { StackedTable } from '../ui/stacked-table';
import type { Column } from '../ui/table';
import { FindingStatus, KindName } from './labels';
import { MuteButton } from './mutes';

const EXAMPLES_SHOWN = 3;

/** A group takes the id of its latest finding, so a row needs one that lasts while the fault recurs. */
interface Row {
  id: string;
  group: FindingGroup;
}

const COLUMNS = {
  status: { header: 'Status', width: 112, cell: ({ group }) => <FindingStatus finding={group} /> },
  kind: { header: 'Kind', width: 184, cell: ({ group }) => <KindName finding={group} /> },
  culprit: { header: 'Culprit', width: 132, cell: ({ group }) => <AgentName name={group.agent} /> },
  summary: {
    header: 'What happened',
    cell: ({ group }) => (
      <Link className="row-link finding-summary truncate" to={paths.finding(group.id)} title={group.summary}>
        {group.summary}
      </Link>
    ),
  },
  count: { header: 'Count', width: 60, numeric: true, optional: true, cell: ({ group }) => formatCount(group.count) },
  first: {
    header: 'First',
    width: 104,
    numeric: true,
    optional: true,
    cell: ({ group }) => <Age at={group.firstAt} />,
  },
  last: { header: 'Last', width: 108, numeric: true, cell: ({ group }) => <Age at={group.lastAt} /> },
  examples: {
    header: 'Examples',
    width: 100,
    numeric: true,
    optional: true,
    cell: ({ group }) => <Examples group={group} />,
  },
  mute: {
    header: 'Mute',
    unlabelled: true,
    width: 50,
    optional: true,
    cell: ({ group: { kind, agent, muted } }) => agent !== null && <MuteButton compact {...{ kind, agent, muted }} />,
  },
} satisfies Record<string, Column<Row>>;

interface FindingTableProps {
  groups: FindingGroup[];
  outdated: boolean;
  /** All of them, by default. */
  columns?: (keyof typeof COLUMNS)[];
}

export function FindingTable({ groups, outdated, columns }: FindingTableProps) {
  const seen = new Set<string>();
  const rows = groups.map((group): Row => {
    const lasting = JSON.stringify([group.kind, group.agent, group.firstAt]);
    const id = seen.has(lasting) ? group.id : lasting;
    seen.add(lasting);
    return { id, group };
  });
  return (
    <StackedTable<Row>
      label="Findings"
      columns={columns?.map((name) => COLUMNS[name]) ?? Object.values(COLUMNS)}
      rows={rows}
      outdated={outdated}
    />
  );
}

function Examples({ group }: { group: FindingGroup }) {
  const examples = group.examples
    .flatMap(({ conversationId, ...example }) => (conversationId ? [{ conversationId, ...example }] : []))
    .slice(0, EXAMPLES_SHOWN);
  if (examples.length === 0) return <span className="faint">{group.evidence[0]?.removed ?? NONE}</span>;
  return (
    <span className="examples">
      {examples.map(({ findingId, conversationId, at }, index) => (
        <Link
          key={findingId}
          className="example row-action"
          to={paths.conversation(conversationId)}
          title={`The conversation of ${formatMoment(at)}`}
          aria-label={`Example ${index + 1}`}
        >
          {index + 1}
        </Link>
      ))}
    </span>
  );
}
