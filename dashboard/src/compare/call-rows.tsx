import { ArrowRight, Split } from 'lucide-react';
import { type CSSProperties, type ReactNode, useMemo, useState } from 'react';
import { Link } from 'react-router';
import type { Diff, DiffCall, DiffRow } from '../api/types';
import { formatCount, formatDuration, plural } from '../format/quantities';
import { paths } from '../shell/paths';
import { AgentName } from '../ui/agent-name';
import { Badge, iconOf, toneOf } from '../ui/badges';
import { Panel } from '../ui/page';
import { type Side, SideMark } from './heads';
import { compareWords, type Run } from './words';

export const SIDES = ['a', 'b'] as const;

const ROWS_A_STEP = 200;
const DEEPEST_INDENT = 6;

export function CallRows({ diff, onlyDifferences }: { diff: Diff; onlyDifferences: boolean }) {
  const [steps, setSteps] = useState(1);
  const partingAt = diff.firstDifference?.row;
  const rows = [...diff.rows.entries()].filter(([, { changes }]) => !onlyDifferences || changes.length > 0);
  // The parting is always among the rows that are drawn.
  const shown = rows.filter(([index], position) => position < steps * ROWS_A_STEP || index === partingAt);
  const changed = diff.rows.filter(({ changes }) => changes.length > 0).length;
  const aside = <span className="faint">{`${formatCount(changed)} of ${formatCount(diff.rows.length)} differ`}</span>;
  return (
    <Panel title="Calls" aside={aside}>
      {rows.length === 0 && <p className="panel-empty">No call differs.</p>}
      <ol>
        {shown.map(([index, row]) => (
          <Row key={index} diff={diff} row={row} isParting={index === partingAt} />
        ))}
      </ol>
      {shown.length < rows.length && (
        <button type="button" className="link compare-more" onClick={() => setSteps(steps + 1)}>
          Show more: {plural(rows.length - shown.length, 'call')} left
        </button>
      )}
    </Panel>
  );
}

function Row({ diff, row, isParting }: { diff: Diff; row: DiffRow; isParting: boolean }) {
  const { depth, changes } = row;
  const texts = useMemo(() => ({ request: runsOf(row, 'request'), reply: runsOf(row, 'reply') }), [row]);
  return (
    <li
      className="compare-row"
      data-parting={isParting}
      style={{ '--depth': Math.min(depth, DEEPEST_INDENT) } as CSSProperties}
    >
      {isParting && (
        <p className="compare-parting fact">
          <Split />
          They first part here
        </p>
      )}
      {SIDES.map((side, at) => {
        const call = row[side];
        return (
          <Cell key={side} side={side} isAlone={!(row.a && row.b)}>
            {call && (
              <>
                <Heading call={call} conversationId={diff[side].id} changes={changes} />
                <Said label="Sent" runs={texts.request[at]} />
                {changes.includes('state') && (
                  <Said label="Task" runs={[{ text: call.states.join(' → '), differs: false }]} />
                )}
                <Said label="Got" runs={texts.reply[at]} />
                {call.error && (
                  <Said label="Error" runs={[{ text: call.error.message, differs: changes.includes('error') }]} />
                )}
              </>
            )}
          </Cell>
        );
      })}
    </li>
  );
}

function runsOf({ a, b, changes }: DiffRow, field: 'request' | 'reply'): Run[][] {
  if (a && b && changes.includes(field)) return compareWords(a[field], b[field]);
  return [a, b].map((call) => [{ text: call?.[field] ?? '', differs: false }]);
}

/** Without children, it says that the other side's has no match. */
export function Cell({ side, isAlone, children }: { side: Side; isAlone: boolean; children: ReactNode }) {
  return (
    <div className="compare-cell" data-side={side} data-alone={isAlone && Boolean(children)} data-absent={!children}>
      <SideMark side={side} />
      <div className="compare-body">{children || <p className="faint">Not in {side.toUpperCase()}</p>}</div>
    </div>
  );
}

function Heading(props: { call: DiffCall; conversationId: string; changes: DiffRow['changes'] }) {
  const { call, conversationId, changes } = props;
  const { id, caller, callee, method, count, outcome, failed, state, durationMs, tokens } = call;
  const look = failed ? 'failed' : (state ?? 'completed');
  return (
    <div className="compare-line">
      <span className="fact">
        {caller !== null && <AgentName name={caller} />}
        <ArrowRight className="faint" role="img" aria-label="to" />
        <AgentName name={callee} />
      </span>
      <Link className="link compare-method truncate" to={paths.conversation(conversationId, { call: id })}>
        {method}
        {count > 1 && ` × ${formatCount(count)}`}
      </Link>
      <Badge tone={toneOf(look)} icon={iconOf(look)}>
        {outcome}
      </Badge>
      {changes.includes('order') && <Badge tone="warn">moved</Badge>}
      <span className="compare-end compare-figures">
        {tokens !== null && <Marked differs={changes.includes('tokens')} text={plural(tokens, 'token')} />}
        <Marked differs={changes.includes('time')} text={durationMs === null ? 'open' : formatDuration(durationMs)} />
      </span>
    </div>
  );
}

function Marked({ text, differs }: Run) {
  return differs ? <mark className="compare-mark">{text}</mark> : <span>{text}</span>;
}

function Said({ label, runs = [] }: { label: string; runs?: Run[] }) {
  if (runs.every(({ text }) => text === '')) return null;
  return (
    <p className="compare-said">
      <span className="faint">{label}</span>
      <span className="compare-text" dir="auto" data-differs={runs.some(({ differs }) => differs)}>
        {runs.map((run, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: runs have only their order
          <Marked key={index} {...run} />
        ))}
      </span>
    </p>
  );
}
