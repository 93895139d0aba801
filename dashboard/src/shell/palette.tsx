import { skipToken, useQuery } from '@tanstack/react-query';
import { Command as Menu } from 'cmdk';
import { ChartNoAxesGantt, MessagesSquare, Search } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { get } from '../api/client';
import { useAgents } from '../api/queries';
import type { ConversationSummary, Page } from '../api/types';
import { AgentName } from '../ui/agent-name';
import { StateBadge } from '../ui/badges';
import { Age } from '../ui/clock';
import { usePaused } from '../ui/use-paused';
import { ACTIONS, type Command, isTraceId, looksLikeId, matching, PAGES } from './commands';
import { Keys } from './keys';
import { paths } from './paths';
import type { Overlay } from './shortcuts';

const AGENTS_SHOWN = 6;
const CONVERSATIONS_SHOWN = 5;

interface Entry {
  id: string;
  content: ReactNode;
  effect: Command['effect'];
}

const entryOf = ({ label, Icon, keys, effect }: Command): Entry => ({
  id: label,
  effect,
  content: (
    <>
      <Icon />
      <span className="truncate palette-label">{label}</span>
      {keys && <Keys keys={keys} />}
    </>
  ),
});

function useFoundConversations(text: string) {
  const q = usePaused(text);
  const query = useQuery({
    queryKey: ['palette', q],
    queryFn: q ? () => get<Page<ConversationSummary>>('conversations', { q, limit: CONVERSATIONS_SHOWN }) : skipToken,
    refetchInterval: false,
    gcTime: 0,
  });
  const isCurrent = q === text;
  return {
    found: (isCurrent && query.data?.items) || [],
    isSearching: !isCurrent || query.isLoading,
    failed: query.isError,
  };
}

export function Palette({ show }: { show(overlay: Overlay): void }) {
  const navigate = useNavigate();
  const [typed, setTyped] = useState('');
  const text = typed.trim();
  const agents = matching(useAgents().data?.items ?? [], text, ({ name }) => name);
  const { found, isSearching, failed } = useFoundConversations(text);

  const commands = (list: Command[]) => matching(list, text, ({ label }) => label).map(entryOf);
  const conversations = found.map(({ id, title, status, startedAt }) => ({
    id: `conversation ${id}`,
    effect: paths.conversation(id),
    content: (
      <>
        <MessagesSquare />
        <bdi className="truncate palette-label">{title || id}</bdi>
        <StateBadge state={status} />
        <span className="palette-age">
          <Age at={startedAt} />
        </span>
      </>
    ),
  }));
  const searches = [
    ...(isTraceId(text)
      ? [{ label: 'Open this trace', Icon: ChartNoAxesGantt, effect: paths.trace(text.toLowerCase()) }]
      : []),
    ...(text
      ? [{ label: `Search conversations for “${text}”`, Icon: Search, effect: paths.conversations({ q: text }) }]
      : []),
  ].map(entryOf);
  const results: [string, Entry[]][] = [
    ['Search', searches],
    ['Conversations', conversations],
  ];
  const groups: [string, Entry[]][] = [
    ['Pages', commands(PAGES)],
    [
      agents.length > AGENTS_SHOWN ? `Agents: ${AGENTS_SHOWN} of ${agents.length}. Type to narrow them` : 'Agents',
      agents.slice(0, AGENTS_SHOWN).map(({ name, health }) => ({
        id: `agent ${encodeURIComponent(JSON.stringify(name))}`,
        effect: paths.agent(name),
        content: (
          <>
            <span className="palette-label">
              <AgentName name={name} />
            </span>
            <StateBadge state={health} />
          </>
        ),
      })),
    ],
    ['Commands', commands(ACTIONS)],
    ...(looksLikeId(text) ? results.toReversed() : results),
  ];

  // The first entry is selected again whenever it changes, as when a pasted id's conversation arrives.
  const first = groups.flatMap(([, entries]) => entries)[0]?.id ?? '';
  const [choice, setChoice] = useState({ first, id: first });

  function run(effect: Command['effect']) {
    show(null);
    if (typeof effect === 'string') void navigate(effect);
    else effect(show);
  }

  return (
    <Menu
      label="Search or jump"
      shouldFilter={false}
      vimBindings={false}
      loop
      value={choice.first === first ? choice.id : first}
      onValueChange={(id) => setChoice({ first, id })}
    >
      <div className="palette-search">
        <Search />
        <Menu.Input
          className="search-input"
          autoFocus
          dir="auto"
          maxLength={1000}
          placeholder="A page, an agent, words from a message, or any id"
          value={typed}
          onValueChange={setTyped}
        />
      </div>
      <Menu.List className="palette-list">
        {groups
          .filter(([, entries]) => entries.length > 0)
          .map(([heading, entries]) => (
            <Menu.Group key={heading} heading={heading}>
              {entries.map(({ id, content, effect }) => (
                <Menu.Item key={id} className="palette-item" value={id} onSelect={() => run(effect)}>
                  {content}
                </Menu.Item>
              ))}
            </Menu.Group>
          ))}
      </Menu.List>
      <div className="palette-footer">
        <Keys keys={['↑', '↓']} /> move <Keys keys={['Enter']} /> open
        <span className="truncate palette-status" role="status">
          {text && describeSearch(isSearching, failed, found.length)}
        </span>
      </div>
    </Menu>
  );
}

function describeSearch(isSearching: boolean, failed: boolean, count: number): string {
  if (isSearching) return 'Searching…';
  if (failed) return 'The search failed';
  return count === 0 ? 'No conversation matches' : '';
}
