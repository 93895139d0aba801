import { Link } from 'react-router';
import type { ConversationSummary } from '../api/types';
import { KindBadges } from '../findings/labels';
import { formatCount, formatDuration } from '../format/quantities';
import { paths } from '../shell/paths';
import { AgentNames } from '../ui/agent-name';
import { ErrorCount, StateBadge } from '../ui/badges';
import { Age } from '../ui/clock';
import { LiveTable } from '../ui/live-table';
import type { Column } from '../ui/table';

export function titleOf(conversation: ConversationSummary): string {
  return conversation.title.trim() || `Conversation ${conversation.id.slice(0, 8)}`;
}

const columns: Column<ConversationSummary>[] = [
  { header: 'Status', width: 122, cell: (row) => <StateBadge state={row.status} /> },
  {
    header: 'Opening message',
    cell: (row) => (
      <Link className="row-link truncate" dir="auto" to={paths.conversation(row.id)}>
        {titleOf(row)}
      </Link>
    ),
  },
  { header: 'Findings', width: 176, optional: true, cell: (row) => <KindBadges kinds={row.findingKinds} /> },
  { header: 'Agents', width: '23%', optional: true, cell: (row) => <AgentNames names={row.agents} /> },
  { header: 'Calls', width: 60, numeric: true, optional: true, cell: (row) => formatCount(row.callCount) },
  { header: 'Errors', width: 68, numeric: true, optional: true, cell: (row) => <ErrorCount count={row.errorCount} /> },
  { header: 'Duration', width: 100, numeric: true, optional: true, cell: (row) => formatDuration(row.durationMs) },
  { header: 'Started', width: 116, numeric: true, cell: (row) => <Age at={row.startedAt} /> },
];

export function ConversationTable({ rows, outdated }: { rows: ConversationSummary[]; outdated: boolean }) {
  return <LiveTable label="Conversations" columns={columns} rows={rows} outdated={outdated} />;
}
