import { Link } from 'react-router';
import { type ErrorGroup, useAgentErrors } from '../api/agent-queries';
import { formatCount, plural } from '../format/quantities';
import { rangeParams, type TimeRange } from '../format/time-range';
import { paths } from '../shell/paths';
import { ErrorCount } from '../ui/badges';
import { Age } from '../ui/clock';
import { Loaded } from '../ui/notice';
import { Panel } from '../ui/page';
import './agents.css';

/** The failed calls that an agent served. Each cause leads to its latest call. */
export function ErrorCauses({ agent, range }: { agent: string; range: TimeRange }) {
  const errors = useAgentErrors(agent, range);
  const total = errors.data?.total ?? 0;
  return (
    <Panel
      title="Errors by cause"
      aside={
        total > 0 && (
          <Link className="link" to={paths.conversations({ callee: agent, errors: 'true', ...rangeParams(range) })}>
            {plural(total, 'failed call')}
          </Link>
        )
      }
    >
      <Loaded query={errors}>
        {({ items, cutShort }) => {
          if (items.length === 0) return <p className="panel-empty">No call to it failed in this time range.</p>;
          const rarer = total - items.reduce((sum, { count }) => sum + count, 0);
          return (
            <>
              <ul className="entries">
                {items.map((group) => (
                  <li key={`${group.type} ${group.firstAt} ${group.example.callId}`}>
                    <Cause group={group} />
                  </li>
                ))}
              </ul>
              {(cutShort || rarer > 0) && (
                <p className="panel-note">
                  {cutShort && `Only the latest ${formatCount(total)} were read. `}
                  {rarer > 0 && `${plural(rarer, 'call')} failed for rarer causes. `}A shorter time range shows the
                  rest.
                </p>
              )}
            </>
          );
        }}
      </Loaded>
    </Panel>
  );
}

function Cause({ group: { type, message, count, callers, firstAt, lastAt, example } }: { group: ErrorGroup }) {
  const to = example.conversationId
    ? paths.conversation(example.conversationId, { call: example.callId })
    : paths.trace(example.traceId);
  return (
    <Link className="entry" to={to}>
      <span className="entry-main" dir="auto">
        {message || 'No message was recorded'}
      </span>
      <ErrorCount count={count} />
      <span className="entry-detail faint">
        <code>{type}</code> · from {callers.map((caller) => caller ?? 'users').join(', ')} · last <Age at={lastAt} />
        {count > 1 && (
          <>
            , first <Age at={firstAt} />
          </>
        )}
      </span>
    </Link>
  );
}
