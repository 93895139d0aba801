import type { Log, Span, TimelineRow } from '../api/types';
import { textOf } from '../format/json';
import { formatCount, formatDuration } from '../format/quantities';
import { formatExact, formatOffset } from '../format/times';
import { formatCost } from '../format/usage';
import { StateBadge } from '../ui/badges';
import { Code, Disclosure, Properties, Prose, Section } from '../ui/content';
import { CopyButton } from '../ui/controls';
import { useFirst } from '../ui/use-first';
import './trace-page.css';

/** Longer values get a block of their own. */
const INLINE_LENGTH = 100;

const LISTED_AT_FIRST = 50;

export function OpenSpan({ row }: { row: TimelineRow }) {
  return (
    <p>
      <bdi>{row.name}</bdi> has not ended. Its attributes will show here when it does.
    </p>
  );
}

export function SpanDetails({ span, usage, logs = [] }: { span: Span; usage: TimelineRow['usage']; logs?: Log[] }) {
  const [events, moreEvents] = useFirst(span.events, LISTED_AT_FIRST);
  const tokens =
    usage &&
    (usage.uncountedCalls === usage.modelCalls
      ? 'unknown'
      : `${formatCount(usage.inputTokens)} in (${formatCount(usage.cachedTokens)} cached), ${formatCount(usage.outputTokens)} out`);
  return (
    <>
      <header className="trace-heading">
        <h3 className="truncate" dir="auto">
          {span.name || 'Span'}
        </h3>
        <CopyButton caption="JSON" label="Copy as JSON" text={() => JSON.stringify(span, null, 2)} />
      </header>
      {span.status === 'error' && (
        <div>
          <StateBadge state="failed" />
          <Prose text={span.statusMessage} />
        </div>
      )}
      <Properties
        entries={[
          ['Service', span.service],
          ['Kind', span.kind],
          ['Started', formatExact(span.startedAt)],
          ['Duration', formatDuration(span.durationMs)],
          ['Model', usage?.model],
          ['Tokens', tokens],
          ['Cost', usage && formatCost(usage)],
          ['Span id', <code key="id">{span.spanId}</code>],
          ['Scope', span.scope || null],
        ]}
      />
      <Section title="Attributes">
        <Attributes attributes={span.attributes} />
      </Section>
      {span.events.length > 0 && (
        <Section title="Events" note={span.events.length}>
          {events.map((event, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: events have no id, and a finished span's never change
            <Disclosure key={index} summary={`${formatOffset(event.at, span.startedAt)} ${event.name}`}>
              <Attributes attributes={event.attributes} />
            </Disclosure>
          ))}
          {moreEvents}
        </Section>
      )}
      {span.links.length > 0 && (
        <Section title="Links" note={span.links.length}>
          <Code text={JSON.stringify(span.links)} />
        </Section>
      )}
      {logs.length > 0 && (
        <Section title="Logs" note={logs.length}>
          <Logs logs={logs} startedAt={span.startedAt} />
        </Section>
      )}
      <Section title="Resource">
        <Attributes attributes={span.resource} />
      </Section>
    </>
  );
}

export function Logs({ logs, startedAt }: { logs: Log[]; startedAt: string }) {
  const [shown, more] = useFirst(logs, LISTED_AT_FIRST);
  const entries = shown.map((log, index) => {
    const body = log.body == null ? '' : textOf(log.body);
    const summary = (
      <>
        <span className="trace-log-fact faint">{formatOffset(log.at, startedAt)}</span>
        {log.severity && <strong className="trace-log-fact">{log.severity}</strong>}
        <bdi className="trace-log-fact faint">{log.service}</bdi>
        <bdi className="truncate">{log.eventName || body.slice(0, 200)}</bdi>
      </>
    );
    return (
      // biome-ignore lint/suspicious/noArrayIndexKey: log records have no id
      <Disclosure key={index} summary={summary}>
        {body && <Code text={body} />}
        <Attributes attributes={log.attributes} />
      </Disclosure>
    );
  });
  return (
    <>
      {entries}
      {more}
    </>
  );
}

function Attributes({ attributes }: { attributes: Record<string, unknown> }) {
  const entries = Object.entries(attributes)
    .map(([name, value]) => ({ name, text: textOf(value) }))
    .sort((a, b) => a.name.localeCompare(b.name));
  if (entries.length === 0) return <p className="faint">No attributes.</p>;
  return (
    <>
      <Properties
        entries={entries
          .filter(({ text }) => text.length <= INLINE_LENGTH)
          .map(({ name, text }) => [name, <code key={name}>{text}</code>])}
      />
      {entries
        .filter(({ text }) => text.length > INLINE_LENGTH)
        .map(({ name, text }) => (
          <Disclosure key={name} summary={name}>
            <Code text={text} />
          </Disclosure>
        ))}
    </>
  );
}
