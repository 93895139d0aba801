import { SearchX, TriangleAlert } from 'lucide-react';
import { Link } from 'react-router';
import { AgentSelect } from '../agents/agent-select';
import { useConversations } from '../api/queries';
import type { ConversationStatus } from '../api/types';
import { KIND_OPTIONS, readKind } from '../findings/kinds';
import { readRange } from '../format/time-range';
import { ConnectAgent } from '../overview/connect-agent';
import { paths } from '../shell/paths';
import { type UrlChanges, useUrlState } from '../shell/url-state';
import { SearchBox, Select } from '../ui/controls';
import { Loaded, Notice } from '../ui/notice';
import { Page, Panel } from '../ui/page';
import { Pager } from '../ui/pager';
import { RangeSelect } from '../ui/range-select';
import { ConversationTable } from './conversation-table';

const STATUS_LABELS: Record<ConversationStatus | '', string> = {
  '': 'Any status',
  active: 'Active',
  waiting: 'Waiting for input',
  completed: 'Completed',
  canceled: 'Canceled',
  failed: 'Failed',
};

const statusOptions = Object.entries(STATUS_LABELS).map(([value, label]) => ({ value, label }));

export function ConversationsPage() {
  const [search, update] = useUrlState();
  const range = readRange(search, 'all');
  const filters = {
    q: search.get('q') ?? '',
    agent: search.get('agent') ?? '',
    status: statusOptions.find((option) => option.value === search.get('status'))?.value ?? '',
    finding: readKind(search.get('finding')),
    errors: search.get('errors') === 'true' || null,
    cursor: search.get('cursor'),
  };
  const filtered = range !== 'all' || Object.values(filters).some(Boolean);
  const conversations = useConversations({ ...filters, q: filters.q.trim() }, range);
  const filter = (changes: UrlChanges, replace = false) => update({ ...changes, cursor: null }, { replace });

  return (
    <Page title="Conversations">
      <search className="toolbar">
        <SearchBox
          label="Search conversations"
          placeholder='Search messages, errors and ids: words or "a phrase"'
          value={filters.q}
          // A search is one step of history, however many pauses it was typed with.
          onChange={(q) => filter({ q }, filters.q !== '')}
        />
        <AgentSelect value={filters.agent} onChange={(agent) => filter({ agent })} />
        <Select
          label="Status"
          value={filters.status}
          options={statusOptions}
          onChange={(status) => filter({ status })}
        />
        <Select
          label="Finding"
          value={filters.finding}
          options={[{ value: '', label: 'With or without findings' }, ...KIND_OPTIONS]}
          onChange={(finding) => filter({ finding })}
        />
        <button
          type="button"
          className="button"
          aria-pressed={filters.errors ?? false}
          onClick={() => filter({ errors: filters.errors ? null : 'true' })}
        >
          <TriangleAlert />
          With errors
        </button>
        <RangeSelect range={range} />
      </search>
      <Panel>
        <Loaded query={conversations}>
          {({ items }) => {
            if (items.length > 0) return <ConversationTable rows={items} outdated={conversations.isPlaceholderData} />;
            if (!filtered && !conversations.isPlaceholderData) return <ConnectAgent />;
            return (
              <Notice icon={SearchX} title="No conversation matches">
                <p>Every word must occur. Try fewer words, or a longer time range.</p>
                <Link className="button" to={paths.conversations()}>
                  Clear filters
                </Link>
              </Notice>
            );
          }}
        </Loaded>
      </Panel>
      <Pager next={conversations.data?.next ?? null} />
    </Page>
  );
}
