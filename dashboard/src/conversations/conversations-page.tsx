import { Pin, SearchX, TriangleAlert, X } from 'lucide-react';
import { Link } from 'react-router';
import { AgentSelect } from '../agents/agent-select';
import { useConversations } from '../api/queries';
import type { ConversationStatus } from '../api/types';
import { KIND_OPTIONS, readKind } from '../findings/kinds';
import { readRange } from '../format/time-range';
import { ConnectAgent } from '../overview/connect-agent';
import { CsvLink, ImportButton } from '../sharing/buttons';
import { paths } from '../shell/paths';
import { SearchBox, Select } from '../ui/controls';
import { FilterToggle, readToggle } from '../ui/filter-toggle';
import { Loaded, Notice } from '../ui/notice';
import { Page, Panel } from '../ui/page';
import { Pager } from '../ui/pager';
import { RangeSelect } from '../ui/range-select';
import { type UrlChanges, useUrlState } from '../ui/url-state';
import { ConversationTable } from './conversation-table';
import { DurationSelect, readDuration } from './duration-select';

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
    caller: search.get('caller'),
    callee: search.get('callee'),
    ...readDuration(search),
    status: statusOptions.find((option) => option.value === search.get('status'))?.value ?? '',
    finding: readKind(search.get('finding')),
    errors: readToggle(search, 'errors'),
    pinned: readToggle(search, 'pinned'),
    cursor: search.get('cursor'),
  };
  const narrowed = range !== 'all' || Object.values({ ...filters, q: '' }).some(Boolean);
  const filtered = narrowed || filters.q !== '';
  const conversations = useConversations({ ...filters, q: filters.q.trim() }, range);
  const filter = (changes: UrlChanges, replace = false) => update({ ...changes, cursor: null }, { replace });

  return (
    <Page
      title="Conversations"
      actions={
        <>
          <ImportButton />
          <CsvLink list="conversations" filters={filters} range={range} />
        </>
      }
    >
      <search className="toolbar">
        <SearchBox
          label="Search conversations"
          placeholder='Words, "a phrase" or any id'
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
          options={[{ value: '', label: 'Any findings' }, ...KIND_OPTIONS]}
          onChange={(finding) => filter({ finding })}
        />
        <DurationSelect />
        <FilterToggle name="errors">
          <TriangleAlert />
          With errors
        </FilterToggle>
        <FilterToggle name="pinned">
          <Pin />
          Pinned
        </FilterToggle>
        <RangeSelect range={range} />
        {(['caller', 'callee'] as const).map(
          (end) =>
            filters[end] && (
              <button
                key={end}
                type="button"
                className="button filter-chip"
                title="Remove this filter"
                onClick={() => filter({ [end]: null })}
              >
                {end === 'caller' ? 'Calls from' : 'Calls to'} <bdi className="truncate">{filters[end]}</bdi>
                <X />
              </button>
            ),
        )}
      </search>
      <Panel>
        <Loaded query={conversations}>
          {({ items }) => {
            if (items.length > 0)
              return <ConversationTable rows={items} q={filters.q.trim()} outdated={conversations.isPlaceholderData} />;
            if (!filtered && !conversations.isPlaceholderData) return <ConnectAgent />;
            return (
              <Notice icon={SearchX} title="No conversation matches">
                <p>
                  {filters.q
                    ? 'Every word must occur, and an id must be whole. Try fewer words or filters.'
                    : 'Try fewer filters, or a longer time range.'}
                </p>
                {filters.q && narrowed && (
                  <Link className="button" to={paths.conversations({ q: filters.q })}>
                    Search all conversations
                  </Link>
                )}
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
