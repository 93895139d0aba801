import { Link } from 'react-router';
import type { ConversationSummary } from '../api/types';
import { parseSearch, splitAtMatches } from '../conversation/search';
import { KindBadges } from '../findings/labels';
import { formatCount, formatDuration, NONE } from '../format/quantities';
import { formatCost, formatTokens } from '../format/usage';
import { paths } from '../shell/paths';
import { AgentNames } from '../ui/agent-name';
import { ErrorCount, StateBadge } from '../ui/badges';
import { Age } from '../ui/clock';
import { StackedTable } from '../ui/stacked-table';
import type { Column } from '../ui/table';
import { fromFirstMatch, type Piece } from './matches';
import './conversations.css';

export function titleOf(conversation: Pick<ConversationSummary, 'id' | 'title'>): string {
  return conversation.title.trim() || `Conversation ${conversation.id.slice(0, 8)}`;
}

const columnsFor = (q: string): Column<ConversationSummary>[] => [
  { header: 'Status', width: 118, cell: (row) => <StateBadge state={row.status} /> },
  { header: 'Opening message', cell: (row) => <Opening row={row} q={q} /> },
  { header: 'Findings', width: 150, cell: (row) => <KindBadges kinds={row.findingKinds} /> },
  { header: 'Agents', width: '19%', optional: true, cell: (row) => <AgentNames names={row.agents} /> },
  { header: 'Calls', width: 54, numeric: true, optional: true, cell: (row) => formatCount(row.callCount) },
  { header: 'Errors', width: 60, numeric: true, optional: true, cell: (row) => <ErrorCount count={row.errorCount} /> },
  { header: 'Duration', width: 92, numeric: true, cell: (row) => formatDuration(row.durationMs) },
  { header: 'Cost', width: 112, numeric: true, cell: (row) => <Cost usage={row.usage} /> },
  { header: 'Started', width: 112, numeric: true, cell: (row) => <Age at={row.startedAt} /> },
];

interface ConversationTableProps {
  rows: ConversationSummary[];
  outdated: boolean;
  /** The search that found them. */
  q?: string;
}

export function ConversationTable({ rows, outdated, q = '' }: ConversationTableProps) {
  return (
    <div className="conversation-table" data-searched={q !== ''}>
      <StackedTable label="Conversations" columns={columnsFor(q)} rows={rows} outdated={outdated} />
    </div>
  );
}

function Opening({ row, q }: { row: ConversationSummary; q: string }) {
  const title = titleOf(row);
  const passage = row.snippet?.map(({ text }) => text).join('');
  return (
    <>
      <Link className="row-link truncate" dir="auto" to={paths.conversation(row.id, { q })}>
        <Marked pieces={splitAtMatches(title, parseSearch(q))} />
      </Link>
      {row.snippet && passage !== title && (
        <p className="conversation-passage truncate" dir="auto">
          <Marked pieces={fromFirstMatch(row.snippet)} />
        </p>
      )}
    </>
  );
}

function Marked({ pieces }: { pieces: Piece[] }) {
  return pieces.map(({ text, match }, index) =>
    match ? (
      // biome-ignore lint/suspicious/noArrayIndexKey: pieces have only their order
      <mark key={index} className="conversation-match">
        {text}
      </mark>
    ) : (
      text
    ),
  );
}

function Cost({ usage }: Pick<ConversationSummary, 'usage'>) {
  if (usage.modelCalls === 0) return <span className="faint">{NONE}</span>;
  return <span title={`Tokens: ${formatTokens(usage)}`}>{formatCost(usage)}</span>;
}
