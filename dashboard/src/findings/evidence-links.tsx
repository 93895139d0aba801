import { ArrowRight, Flag } from 'lucide-react';
import { Link, useSearchParams } from 'react-router';
import type { Evidence } from '../api/types';
import { paths } from '../shell/paths';
import { useFirst } from '../ui/use-first';
import './evidence.css';

const SHOWN = 6;

export function EvidenceMark({ number, title }: { number: number; title?: string }) {
  return (
    <span className="evidence-mark" title={title}>
      <Flag role="img" aria-label="Evidence" />
      {number}
    </span>
  );
}

interface EvidenceLinksProps {
  evidence: Evidence[];
  /** The numbers that a conversation's views mark these calls with. */
  numbers?: ReadonlyMap<string, number>;
}

/** Each leads to its call, selected in its conversation. */
export function EvidenceLinks({ evidence, numbers }: EvidenceLinksProps) {
  const [shown, more] = useFirst(evidence, SHOWN);
  const [search] = useSearchParams();
  // Within a conversation, the reader stays in the view that they chose.
  const kept = numbers && { view: search.get('view') ?? undefined, pane: search.get('pane') ?? undefined };
  return (
    <div className="evidence">
      {shown.map(({ callId, traceId, conversationId, caller, callee, removed }) => {
        const number = numbers?.get(callId);
        return (
          <Link
            key={callId}
            className="evidence-link"
            to={
              conversationId || removed
                ? paths.conversation(conversationId ?? traceId, { ...kept, call: callId })
                : paths.trace(traceId)
            }
            replace={number !== undefined}
            preventScrollReset={number !== undefined}
          >
            {number !== undefined && <EvidenceMark number={number} />}
            {caller !== null && <bdi className="truncate">{caller}</bdi>}
            {caller !== null && callee !== null && <ArrowRight aria-label="to" />}
            {callee !== null && <bdi className="truncate">{callee}</bdi>}
            {caller === null && callee === null && 'Call'}
            {removed && <span className="faint">({removed})</span>}
          </Link>
        );
      })}
      {more}
    </div>
  );
}
