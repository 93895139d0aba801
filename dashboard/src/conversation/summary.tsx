import { CircleX } from 'lucide-react';
import { useMemo } from 'react';
import type { Moment } from '../../../collector/src/story/moments';
import { useFirst } from '../ui/use-first';
import { unexplained } from './evidence';
import { failuresOf } from './failures';
import type { ViewProps } from './view';
import './summary.css';

const FAILURES_SHOWN = 3;

interface SummaryProps {
  moments: Moment[];
  onSelect(momentId: string): void;
}

/** The errors that no finding accounts for. */
export function Failures({ moments, evidence, onSelect }: SummaryProps & Pick<ViewProps, 'evidence'>) {
  const failures = useMemo(() => failuresOf(unexplained(moments, evidence)), [moments, evidence]);
  const [shown, more] = useFirst(failures, FAILURES_SHOWN);
  if (failures.length === 0) return null;
  return (
    <section className="failures" aria-label="Errors">
      {shown.map(({ momentId, agent, what, detail, count }) => (
        <button key={momentId} type="button" className="failure" onClick={() => onSelect(momentId)}>
          <CircleX />
          <bdi className="failure-agent truncate">{agent}</bdi>
          <bdi className="failure-what truncate">{what}</bdi>
          {count > 1 && <span className="failure-what">× {count}</span>}
          <bdi className="failure-detail truncate">{detail.slice(0, 400)}</bdi>
        </button>
      ))}
      {more}
    </section>
  );
}
