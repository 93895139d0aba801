import { Link } from 'react-router';
import type { ConversationSummary, Diff } from '../api/types';
import { titleOf } from '../conversations/conversation-table';
import { formatDuration, plural } from '../format/quantities';
import { formatMoment } from '../format/times';
import { formatCost, formatTokens } from '../format/usage';
import { paths } from '../shell/paths';
import { StateBadge } from '../ui/badges';

export type Side = 'a' | 'b';

export function SideMark({ side }: { side: Side }) {
  return <span className="side-mark">{side.toUpperCase()}</span>;
}

export function Heads({ diff: { a, b } }: { diff: Diff }) {
  return (
    <div className="compare-heads">
      <Head side="a" conversation={a} change={paths.compare({ b: b.id })} />
      <Head side="b" conversation={b} change={paths.compare({ a: a.id })} />
    </div>
  );
}

export function Head({
  side,
  conversation,
  change,
}: {
  side: Side;
  conversation: ConversationSummary;
  change?: string;
}) {
  const { id, status, startedAt, durationMs, callCount, usage } = conversation;
  return (
    <section className="panel compare-head" aria-label={`Conversation ${side.toUpperCase()}`}>
      <div className="fact">
        <SideMark side={side} />
        <h2 className="compare-title truncate" dir="auto">
          <Link to={paths.conversation(id)}>{titleOf(conversation)}</Link>
        </h2>
        <StateBadge state={status} />
        {change && (
          <Link className="quiet-button compare-end" to={change} aria-label={`Change ${side.toUpperCase()}`}>
            Change
          </Link>
        )}
      </div>
      <p className="compare-facts">
        <time dateTime={startedAt}>{formatMoment(startedAt)}</time>
        <span>{formatDuration(durationMs)}</span>
        <span>{plural(callCount, 'call')}</span>
        {usage.modelCalls > 0 && <span>Tokens: {formatTokens(usage)}</span>}
        {usage.modelCalls > 0 && <span>Cost: {formatCost(usage)}</span>}
        <code className="faint">{id.slice(0, 8)}</code>
      </p>
    </section>
  );
}
