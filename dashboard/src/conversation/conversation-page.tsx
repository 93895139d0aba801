import { ChartNoAxesGantt } from 'lucide-react';
import { useMemo } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import { momentsOf } from '../../../collector/src/story/moments';
import { outsiderOf } from '../../../collector/src/story/wording';
import { isNotFound } from '../api/client';
import { useConversation } from '../api/queries';
import { useProvenance } from '../api/sharing';
import { useTimeline } from '../api/timelines';
import type { Conversation, Provenance } from '../api/types';
import { titleOf } from '../conversations/conversation-table';
import { formatDuration, plural } from '../format/quantities';
import { formatExact, formatMoment } from '../format/times';
import { formatCost, formatTokens } from '../format/usage';
import { RetentionButtons } from '../retention/buttons';
import { Missing } from '../retention/missing';
import { ShareButtons } from '../sharing/buttons';
import { ProvenanceFacts } from '../sharing/provenance';
import { paths } from '../shell/paths';
import { StateBadge } from '../ui/badges';
import { Elapsed, StoppedAt } from '../ui/clock';
import { CopyButton, Select } from '../ui/controls';
import { Loaded } from '../ui/notice';
import { Facts, Page } from '../ui/page';
import { useUrlState } from '../ui/url-state';
import { callTreeOf } from './call-tree';
import { CoverageNotes } from './coverage';
import { Diagnoses } from './diagnoses';
import { callIdsOf, numberEvidence } from './evidence';
import { foldsOf } from './folds';
import { Searched } from './highlight';
import { MainPane } from './main-pane';
import { Waiting } from './open-calls';
import { PatternChips } from './pattern-chips';
import { patternsOf } from './patterns';
import { findMoments, parseSearch } from './search';
import { useSelection } from './selection';
import { SidePane } from './side-pane';
import { Failures } from './summary';
import './panes.css';

export function ConversationPage() {
  const { id = '' } = useParams();
  const [search] = useUrlState();
  // Asked for at once, rather than after the conversation has come.
  useTimeline('conversation', id, search.get('view') === 'waterfall');
  const notFound = (
    <Missing
      id={id}
      noun="conversation"
      hint="If it has only just begun, it will appear here by itself. A task, context or message id needs a search."
    >
      <Link className="button" to={paths.conversations({ q: id })}>
        Search for this id
      </Link>
    </Missing>
  );
  const query = useConversation(id);
  // It may be removed while it is on screen.
  if (isNotFound(query.error)) return notFound;
  return <Loaded query={query}>{(conversation) => <WithProvenance key={id} conversation={conversation} />}</Loaded>;
}

function WithProvenance({ conversation }: { conversation: Conversation }) {
  const provenance = useProvenance(conversation.id).data;
  const { imported } = provenance ?? {};
  const endMs = Date.parse(conversation.startedAt) + conversation.durationMs;
  return (
    <StoppedAt value={imported ? Math.max(endMs, Date.parse(imported.exportedAt ?? '') || 0) : null}>
      <ConversationView conversation={conversation} provenance={provenance} />
    </StoppedAt>
  );
}

function ConversationView({ conversation, provenance }: { conversation: Conversation; provenance?: Provenance }) {
  const [search] = useUrlState();
  const { findings, plans, calls, partial } = conversation;
  const { moments, tree, patterns, folds } = useMemo(() => {
    const moments = momentsOf(conversation);
    const tree = callTreeOf(moments);
    const patterns = patternsOf(tree);
    return { moments, tree, patterns, folds: foldsOf(moments, tree, patterns) };
  }, [conversation]);
  const evidence = useMemo(
    () => numberEvidence(findings, [...plans.map(({ id }) => id), ...moments.flatMap(callIdsOf)]),
    [findings, plans, moments],
  );
  const q = search.get('q') ?? '';
  const phrases = useMemo(() => parseSearch(q), [q]);
  const found = useMemo(() => new Set(findMoments(moments, phrases)), [moments, phrases]);
  const selection = useSelection(moments, found.values().next().value);
  const { onSelect, onSelectCall, onInspect } = selection;
  const view = {
    moments,
    startedAt: conversation.startedAt,
    outsider: outsiderOf(conversation),
    evidence,
    found,
    selected: selection.moment,
    onSelect,
    onInspect,
  };

  return (
    <Page
      fill
      title={titleOf(conversation)}
      parent={{ label: 'Conversations', to: paths.conversations() }}
      badge={!partial && <StateBadge state={conversation.status} />}
      actions={
        !partial && (
          <>
            <ShareButtons conversation={conversation} />
            <TraceLinks traceIds={conversation.traceIds} />
            <RetentionButtons id={conversation.id} />
          </>
        )
      }
    >
      <Facts>
        <time dateTime={conversation.startedAt} title={formatExact(conversation.startedAt)}>
          {formatMoment(conversation.startedAt)}
        </time>
        {partial ? (
          <output className="partial">This is the start of a long conversation. Loading the rest…</output>
        ) : (
          <Totals conversation={conversation} />
        )}
        <span className="fact faint">
          <code className="truncate">{conversation.id}</code>
          <CopyButton text={conversation.id} label="Copy the conversation's id" />
        </span>
        <ProvenanceFacts conversation={conversation} provenance={provenance} />
      </Facts>
      <CoverageNotes coverage={conversation.coverage} />
      <Diagnoses findings={findings} numbers={evidence} />
      <Failures moments={moments} evidence={evidence} onSelect={onSelect} />
      <div className="strips">
        <PatternChips patterns={patterns} onSelectCall={onSelectCall} />
        {!partial && <Waiting calls={calls} outsider={view.outsider} onSelectCall={onSelectCall} />}
      </div>
      <Searched value={phrases}>
        <div className="split">
          <MainPane conversation={conversation} patterns={patterns} folds={folds} selection={selection} view={view} />
          <SidePane conversation={conversation} tree={tree} selection={selection} view={view} />
        </div>
      </Searched>
    </Page>
  );
}

function Totals({ conversation }: { conversation: Conversation }) {
  const { usage, roots, calls, startedAt, durationMs } = conversation;
  const isRunning = roots.some(({ open }) => open) || calls.some(({ open, waiting }) => open || waiting);
  return (
    <>
      <span>{isRunning ? <Elapsed since={startedAt} /> : formatDuration(durationMs)}</span>
      <span>{plural(conversation.agents.length, 'agent')}</span>
      <span>{plural(conversation.callCount, 'call')}</span>
      {usage.modelCalls > 0 && (
        <>
          <span>Tokens: {formatTokens(usage)}</span>
          <span>Cost: {formatCost(usage)}</span>
        </>
      )}
    </>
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
