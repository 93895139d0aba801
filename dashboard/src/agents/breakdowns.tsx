import type { ReactNode } from 'react';
import { formatCount, formatShare, ranked } from '../format/quantities';
import { StateBadge, type Tone, toneOf } from '../ui/badges';
import { Panel } from '../ui/page';
import './agents.css';

type Counts = Record<string, number>;

export function TaskOutcomes({ counts }: { counts: Counts }) {
  return (
    <Breakdown
      title="Task outcomes"
      counts={counts}
      label={(state) => <StateBadge state={state} />}
      tone={toneOf}
      empty="No task settled in this time range."
    />
  );
}

/** Their causes are on each callee's page. */
export function ErrorsByType({ counts }: { counts: Counts }) {
  return (
    <Breakdown
      title="Errors of the calls that it made"
      counts={counts}
      label={(type) => <code title={type}>{type}</code>}
      tone={() => 'bad'}
      empty="No errors in this time range."
    />
  );
}

interface BreakdownProps {
  title: string;
  counts: Counts;
  label(name: string): ReactNode;
  tone(name: string): Tone;
  empty: string;
}

function Breakdown({ title, counts, label, tone, empty }: BreakdownProps) {
  const entries = ranked(Object.entries(counts));
  const total = entries.reduce((sum, [, count]) => sum + count, 0);
  return (
    <Panel title={title}>
      {entries.length === 0 ? (
        <p className="panel-empty">{empty}</p>
      ) : (
        <ul className="breakdown">
          {entries.map(([name, count]) => (
            <li key={name} className="breakdown-row" data-tone={tone(name)}>
              <span className="truncate">{label(name)}</span>
              <span className="breakdown-track">
                <span className="breakdown-bar" style={{ width: `${(100 * count) / total}%` }} />
              </span>
              <span className="breakdown-figure">{formatCount(count)}</span>
              <span className="breakdown-figure faint">{formatShare(count, total)}</span>
            </li>
          ))}
        </ul>
      )}
    </Panel>
  );
}
