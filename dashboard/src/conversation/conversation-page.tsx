import { ChartNoAxesGantt, SearchX } from 'lucide-react';
import { useCallback, useMemo } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import { useConversation } from '../api/queries';
import type { Conversation } from '../api/types';
import { titleOf } from '../conversations/conversation-table';
import { formatDuration, plural } from '../format/quantities';
import { formatExact, formatMoment } from '../format/times';
import { paths } from '../shell/paths';
import { useUrlState } from '../shell/url-state';
import { StateBadge } from '../ui/badges';
import { CopyButton, Select } from '../ui/controls';
import { Loaded, Notice } from '../ui/notice';
import { Facts, Page, Panel } from '../ui/page';
import { Diagnoses } from './diagnoses';
import { callIdsOf, momentOfCall, numberEvidence } from './evidence';
import { momentsOf } from './moments';
import { Waiting } from './open-calls';
import { PlanSteps } from './plan';
import { RawDrawer } from './raw-drawer';
import { SequenceDiagram } from './sequence-diagram';
import { Failures, Tasks } from './summary';
import { Transcript } from './transcript';
import { outsiderOf } from './wording';

export function ConversationPage() {
  const { id = '' } = useParams();
  const notFound = (
    <Notice icon={SearchX} title="No conversation has this id">
      <p>If it has only just begun, it will appear here by itself. A task, context or message id needs a search.</p>
      <Link className="button" to={paths.conversations({ q: id })}>
        Search for this id
      </Link>
    </Notice>
  );
  return (
    <Loaded query={useConversation(id)} notFound={notFound}>
      {(conversation) => <ConversationView key={id} conversation={conversation} />}
    </Loaded>
  );
}

function ConversationView({ conversation }: { conversation: Conversation }) {
  const [search, update] = useUrlState();
  const moments = useMemo(() => momentsOf(conversation), [conversation]);
  const onSelect = useCallback((step: string) => update({ step, call: null }, { replace: true }), [update]);
  const onSelectCall = (call: string) => update({ call, step: null }, { replace: true });
  const { findings, plans, calls } = conversation;
  const evidence = useMemo(
    () => numberEvidence(findings, [...plans.map(({ id }) => id), ...moments.flatMap(callIdsOf)]),
    [findings, plans, moments],
  );
  const onOpenRaw = useCallback((raw: string) => update({ raw }, { replace: true }), [update]);
  const rawId = search.get('raw');
  const view = {
    moments,
    startedAt: conversation.startedAt,
    outsider: outsiderOf(conversation),
    evidence,
    selected: moments.find(({ id }) => id === search.get('step')) ?? momentOfCall(moments, search.get('call')) ?? null,
    onSelect,
    onOpenRaw,
  };

  return (
    <Page
      fill
      title={titleOf(conversation)}
      parent={{ label: 'Conversations', to: paths.conversations() }}
      badge={<StateBadge state={conversation.status} />}
      actions={<TraceLinks traceIds={conversation.traceIds} />}
    >
      <Facts>
        <time dateTime={conversation.startedAt} title={formatExact(conversation.startedAt)}>
          {formatMoment(conversation.startedAt)}
        </time>
        <span>{formatDuration(conversation.durationMs)}</span>
        <span>{plural(conversation.agents.length, 'agent')}</span>
        <span>{plural(conversation.callCount, 'call')}</span>
        <span className="fact faint">
          <code className="truncate">{conversation.id}</code>
          <CopyButton text={conversation.id} label="Copy the conversation's id" />
        </span>
      </Facts>
      <Diagnoses findings={findings} numbers={evidence} />
      <Failures moments={moments} evidence={evidence} onSelect={onSelect} />
      <div className="strips">
        {plans.map((plan) => (
          <PlanSteps
            key={plan.id}
            plan={plan}
            calls={calls}
            evidenceNumber={evidence.get(plan.id)}
            onSelectCall={onSelectCall}
          />
        ))}
        <Tasks tasks={conversation.tasks} moments={moments} onSelect={onSelect} />
        <Waiting calls={calls} outsider={view.outsider} onSelectCall={onSelectCall} />
      </div>
      <div className="split">
        <section className="panel" aria-label="Sequence diagram">
          <SequenceDiagram {...view} />
        </section>
        <Panel title="Transcript">
          <Transcript {...view} />
        </Panel>
      </div>
      {rawId && (
        <RawDrawer
          conversation={conversation}
          callId={rawId}
          onClose={() => update({ raw: null }, { replace: true })}
        />
      )}
    </Page>
  );
}

function TraceLinks({ traceIds }: { traceIds: string[] }) {
  const navigate = useNavigate();
  const [only, ...others] = traceIds;
  if (only && others.length === 0) {
    return (
      <Link className="button" to={paths.trace(only)}>
        <ChartNoAxesGantt />
        Open the trace
      </Link>
    );
  }
  return (
    <Select
      label="Open a trace"
      value=""
      options={[
        { value: '', label: plural(traceIds.length, 'trace') },
        ...traceIds.map((id, index) => ({ value: id, label: `${index + 1}. ${id.slice(0, 8)}` })),
      ]}
      onChange={(id) => navigate(paths.trace(id))}
    />
  );
}
