import { X } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { Link } from 'react-router';
import { useRawCall } from '../api/queries';
import type { Call, Conversation, RawCall } from '../api/types';
import { formatBytes, formatDuration, plural } from '../format/quantities';
import { formatExact } from '../format/times';
import { paths } from '../shell/paths';
import { StateBadge } from '../ui/badges';
import { Code, Disclosure, Properties, Section } from '../ui/content';
import { Segments } from '../ui/controls';
import { Loaded } from '../ui/notice';
import { CallErrorBox, ExceptionBox } from './fault';
import { INFERRED, LOST, outsiderOf } from './wording';
import './raw-drawer.css';

type View = RawCall['views'][number];

interface RawDrawerProps {
  conversation: Conversation;
  callId: string;
  onClose(): void;
}

export function RawDrawer({ conversation, callId, onClose }: RawDrawerProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const raw = useRawCall(conversation.id, callId);
  const call = conversation.calls.find(({ id }) => id === callId);
  const root = conversation.roots.find(({ id }) => id === callId);
  useEffect(() => dialog.current?.showModal(), []);

  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: this is a click on the backdrop, and Escape does the same
    <dialog
      ref={dialog}
      className="drawer"
      aria-label="Raw request and reply"
      onClose={onClose}
      onClick={(event) => event.target === dialog.current && dialog.current.close()}
    >
      <header className="drawer-header">
        <h2 className="drawer-title truncate">{call?.method ?? root?.name ?? 'Call'}</h2>
        <span className="drawer-route truncate">
          <bdi>{call?.caller ?? outsiderOf(conversation)}</bdi> → <bdi>{call?.callee ?? root?.agent}</bdi>
        </span>
        {call?.state && <StateBadge state={call.state} />}
        <button
          type="button"
          className="icon-button drawer-close"
          aria-label="Close"
          onClick={() => dialog.current?.close()}
        >
          <X />
        </button>
      </header>
      <div className="drawer-body">
        {call?.error && <CallErrorBox error={call.error} />}
        {call?.exception && <ExceptionBox exception={call.exception} />}
        {call && <CallFacts call={call} />}
        <Loaded query={raw}>{({ views }) => <Views views={views} open={(call ?? root)?.open ?? false} />}</Loaded>
      </div>
    </dialog>
  );
}

function CallFacts({ call }: { call: Call }) {
  const id = (value: string | null) => value && <code>{value}</code>;
  return (
    <Properties
      entries={[
        ['Started', formatExact(call.startedAt)],
        ['Duration', call.lost ? LOST : call.open ? 'Still open' : formatDuration(call.durationMs)],
        [
          'Protocol',
          [call.protocolVersion && `A2A ${call.protocolVersion}`, call.binding].filter(Boolean).join(', ') || null,
        ],
        ['Task', id(call.taskId)],
        ['Context', id(call.contextId)],
        ['Message', id(call.messageId)],
        ['Link', call.inferred && INFERRED],
      ]}
    />
  );
}

const SIDE_LABELS = { client: 'Caller', server: 'Callee', execution: 'Execution' };

function Views({ views, open }: { views: View[]; open: boolean }) {
  const [chosen, choose] = useState<string>();
  const view = views.find(({ spanId }) => spanId === chosen) ?? views[0];
  if (!view) return <p className="faint">Nothing more was recorded of this call.</p>;
  return (
    <>
      <div className="drawer-sides">
        <span className="faint">As seen by</span>
        <Segments
          label="As seen by"
          value={view.spanId}
          options={views.map(({ spanId, side }) => ({ value: spanId, label: SIDE_LABELS[side] }))}
          onChange={choose}
        />
        <Link className="link drawer-span" to={paths.trace(view.traceId, { span: view.spanId })}>
          Open the span
        </Link>
      </div>
      <Exchange key={view.spanId} view={view} open={open} />
    </>
  );
}

function Exchange({ view, open }: { view: View; open: boolean }) {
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
  return (
    <>
      <ol className="chunks" aria-label="Chunks">
        {view.chunks.map(({ index, offsetMs, body }) => (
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
      {view.droppedChunks > 0 && <p className="faint">Not recorded: {plural(view.droppedChunks, 'more chunk')}.</p>}
    </>
  );
}
