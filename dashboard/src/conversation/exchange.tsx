import type { RawCall } from '../api/types';
import { formatBytes, formatDuration, plural } from '../format/quantities';
import { Code, Disclosure, Properties, Section } from '../ui/content';
import { useFirst } from '../ui/use-first';
import './details.css';

type View = RawCall['views'][number];

const CHUNKS_SHOWN = 50;

/** A request and its reply, as one side saw them. */
export function Exchange({ view, open }: { view: View; open: boolean }) {
  if (view.side === 'execution') {
    return (
      <Section title="Published by the executor" note={plural(view.chunks.length, 'event')}>
        <Chunks view={view} />
      </Section>
    );
  }
  const note = (...facts: (string | null)[]) => facts.filter(Boolean).join(' · ');
  const size = ({ sizeBytes }: View['request']) => (sizeBytes ? formatBytes(sizeBytes) : null);
  const streamed = view.chunks.length + view.droppedChunks > 0;
  return (
    <>
      <Section title="Request" note={note(`${view.httpMethod ?? ''} ${view.url ?? ''}`.trim(), size(view.request))}>
        <Headers headers={view.request.headers} />
        <Body body={view.request.body} absent="No body was recorded." />
      </Section>
      <Section title="Reply" note={note(view.httpStatus ? `HTTP ${view.httpStatus}` : null, size(view.response))}>
        <Headers headers={view.response.headers} />
        {streamed ? (
          <Chunks view={view} />
        ) : (
          <Body body={view.response.body} absent={open ? 'Nothing has come back yet.' : 'No body was recorded.'} />
        )}
      </Section>
    </>
  );
}

function Headers({ headers }: { headers: Record<string, string> }) {
  const entries = Object.entries(headers);
  if (entries.length === 0) return null;
  return (
    <Disclosure summary={plural(entries.length, 'header')}>
      <Properties entries={entries.map(([name, value]) => [name, <code key={name}>{value}</code>])} />
    </Disclosure>
  );
}

function Body({ body, absent }: { body: string | null; absent: string }) {
  return body ? <Code text={body} /> : <p className="faint">{absent}</p>;
}

/** A chunk's line shows what it says, not the envelope and ids that every chunk repeats. */
const BOILERPLATE =
  /^\{"jsonrpc":"2\.0","id":[^,]*,"result":|"(id|taskId|contextId|messageId|artifactId|role)":"[^"]*",/g;

function Chunks({ view }: { view: View }) {
  const [chunks, more] = useFirst(view.chunks, CHUNKS_SHOWN);
  return (
    <>
      <ol className="chunks" aria-label="Chunks">
        {chunks.map(({ index, offsetMs, body }) => (
          <li key={index} className="chunk">
            <Disclosure
              summary={
                <>
                  <span className="chunk-index">#{index}</span>
                  <span className="chunk-time">+{formatDuration(offsetMs)}</span>
                  <code className="truncate">{body.slice(0, 1000).replace(BOILERPLATE, '')}</code>
                </>
              }
            >
              <Code text={body} />
            </Disclosure>
          </li>
        ))}
      </ol>
      {more}
      {view.droppedChunks > 0 && <p className="faint">Not recorded: {plural(view.droppedChunks, 'more chunk')}.</p>}
    </>
  );
}
