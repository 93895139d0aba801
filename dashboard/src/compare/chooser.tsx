import { Link } from 'react-router';
import { useConversation, useConversations } from '../api/queries';
import { useProvenance } from '../api/sharing';
import type { ConversationSummary } from '../api/types';
import { titleOf } from '../conversations/conversation-table';
import { paths } from '../shell/paths';
import { StateBadge } from '../ui/badges';
import { Age } from '../ui/clock';
import { SearchBox } from '../ui/controls';
import { Loaded } from '../ui/notice';
import { Panel } from '../ui/page';
import { useUrlState } from '../ui/url-state';
import { Head, type Side } from './heads';

const OFFERED = 30;

type Choice = Pick<ConversationSummary, 'id' | 'title' | 'status' | 'startedAt'>;

/** Asks for the conversation of one side. `chosen` is that of the other. */
export function Chooser({ chosen, side }: { chosen: string | null; side: Side }) {
  const [search, update] = useUrlState();
  const q = search.get('q') ?? '';
  const other = useConversation(chosen).data;
  const otherSide = side === 'a' ? 'b' : 'a';
  // Until something is typed, those with the same agent are the likely ones.
  const agent = q.trim() ? undefined : (other?.roots[0]?.agent ?? other?.calls[0]?.callee);
  const found = useConversations({ q: q.trim(), agent, limit: OFFERED });
  const linkTo = (id: string) => paths.compare({ [otherSide]: chosen ?? undefined, [side]: id });
  return (
    <>
      {other && <Head side={otherSide} conversation={other} />}
      {other && <Replays of={other} linkTo={linkTo} />}
      <search className="toolbar">
        <SearchBox
          label="Search conversations"
          placeholder={`Choose ${side.toUpperCase()}: words, "a phrase" or any id`}
          value={q}
          onChange={(q) => update({ q }, { replace: true })}
        />
      </search>
      <Panel title={q.trim() ? 'Matches' : agent ? `The latest with ${agent}` : 'The latest'}>
        <Loaded query={found}>
          {({ items }) => <Choices choices={items.filter(({ id }) => id !== other?.id)} linkTo={linkTo} />}
        </Loaded>
      </Panel>
    </>
  );
}

function Replays({ of, linkTo }: { of: Choice; linkTo(id: string): string }) {
  const replays = useProvenance(of.id).data?.replays ?? [];
  if (replays.length === 0) return null;
  return (
    <Panel title="Its replays">
      <Choices
        choices={replays.map((replay) => ({ ...replay, title: `Replay ${replay.id.slice(0, 8)}` }))}
        linkTo={linkTo}
      />
    </Panel>
  );
}

function Choices({ choices, linkTo }: { choices: Choice[]; linkTo(id: string): string }) {
  if (choices.length === 0) return <p className="panel-empty">No other conversation matches.</p>;
  return (
    <ul>
      {choices.map((choice) => (
        <li key={choice.id}>
          <Link className="compare-choice" to={linkTo(choice.id)}>
            <span>
              <StateBadge state={choice.status} />
            </span>
            <bdi className="truncate">{titleOf(choice)}</bdi>
            <span className="faint">
              <Age at={choice.startedAt} />
            </span>
          </Link>
        </li>
      ))}
    </ul>
  );
}
