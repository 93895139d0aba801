import { Archive, RotateCcw } from 'lucide-react';
import { Link } from 'react-router';
import type { Conversation, Provenance } from '../api/types';
import { plural } from '../format/quantities';
import { formatExact, formatMoment } from '../format/times';
import { paths } from '../shell/paths';

/** Where a conversation came from, and what came of it. */
export function ProvenanceFacts({ conversation, provenance }: { conversation: Conversation; provenance?: Provenance }) {
  const { id, replayOf } = conversation;
  const { imported, replays = [] } = provenance ?? {};
  const [latest] = replays;
  return (
    <>
      {imported && (
        <span className="fact" title={`Imported ${formatExact(imported.at)}`}>
          <Archive />
          Imported{!imported.content && ' without content'}
          {imported.exportedAt && `, as of ${formatMoment(imported.exportedAt)}`}
        </span>
      )}
      {replayOf && (
        <Link className="fact link" to={paths.conversation(replayOf)}>
          <RotateCcw />A replay of {replayOf.slice(0, 8)}
        </Link>
      )}
      {latest && (
        <Link className="fact link" to={paths.compare({ a: id, b: replays.length === 1 ? latest.id : undefined })}>
          <RotateCcw />
          {plural(replays.length, 'replay')}
          {replays.length === 1 ? `: ${latest.status}` : `, the latest ${latest.status}`}
        </Link>
      )}
    </>
  );
}
