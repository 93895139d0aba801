import { lazy, Suspense, useCallback, useMemo } from 'react';
import { mermaidOf } from '../../../collector/src/story/mermaid';
import { useTimeline } from '../api/timelines';
import type { Conversation, TimelineRow } from '../api/types';
import { Waterfall } from '../traces/waterfall';
import { CopyButton, Segments } from '../ui/controls';
import { Loaded, Loading } from '../ui/notice';
import { useUrlState } from '../ui/url-state';
import type { Fold } from './folds';
import type { Pattern } from './patterns';
import { runEdgesOf } from './runs';
import type { Selection } from './selection';
import { SequenceDiagram } from './sequence-diagram';
import { TaskStates } from './task-states';
import type { ViewProps } from './view';

const Plans = lazy(() => import('./plan'));

const VIEWS = [
  { value: 'sequence', label: 'Sequence', title: 'Sequence diagram' },
  { value: 'waterfall', label: 'Waterfall', title: 'Waterfall' },
  { value: 'tasks', label: 'Tasks', title: 'Tasks' },
  { value: 'plan', label: 'Plan', title: 'Plan' },
] as const;

interface MainPaneProps {
  conversation: Conversation;
  patterns: Pattern[];
  folds: Fold[];
  selection: Selection;
  view: ViewProps;
}

/** One of the pictures of a conversation. */
export function MainPane({ conversation, patterns, folds, selection, view }: MainPaneProps) {
  const [search, update] = useUrlState();
  const { plans, calls } = conversation;
  const { evidence, moments, outsider } = view;
  const runEdges = useMemo(() => runEdgesOf(conversation, moments), [conversation, moments]);
  const offered = VIEWS.filter(({ value }) => value !== 'plan' || plans.length > 0);
  const wanted = search.get('view') ?? (plans.some(({ id }) => evidence.has(id)) ? 'plan' : 'sequence');
  const { value, title } = offered.find((one) => one.value === wanted) ?? VIEWS[0];
  const byCall = { evidence, selectedCallId: selection.callId, onSelectCall: selection.onSelectCall };
  return (
    <div className="panel">
      <header className="pane-header">
        <Segments label="View" value={value} options={offered} onChange={(view) => update({ view })} />
        {value === 'sequence' && (
          <CopyButton caption="Mermaid" label="Copy the diagram as Mermaid" text={() => mermaidOf(moments, outsider)} />
        )}
      </header>
      <section className="pane-body" aria-label={title}>
        {value === 'sequence' && <SequenceDiagram {...view} patterns={patterns} folds={folds} runEdges={runEdges} />}
        {value === 'waterfall' && <Timing conversation={conversation} selection={selection} evidence={evidence} />}
        {value === 'tasks' && <TaskStates conversation={conversation} {...byCall} />}
        {value === 'plan' && (
          <Suspense fallback={<Loading />}>
            <Plans plans={plans} calls={calls} {...byCall} />
          </Suspense>
        )}
      </section>
    </div>
  );
}

const targetOf = ({ id, callId }: TimelineRow) => (id === callId ? { call: id } : { span: id, call: callId });

function Timing(props: Pick<MainPaneProps, 'conversation' | 'selection'> & Pick<ViewProps, 'evidence'>) {
  const { conversation, selection, evidence } = props;
  const { select, onInspect } = selection;
  // The transcript has nothing to say of a span.
  const onSelect = useCallback(
    (row: TimelineRow) => select({ ...targetOf(row), ...(row.id !== row.callId && { pane: 'details' }) }),
    [select],
  );
  const onOpen = useCallback((row: TimelineRow) => onInspect(targetOf(row)), [onInspect]);
  return (
    <Loaded query={useTimeline('conversation', conversation.id)}>
      {(timeline) => (
        <Waterfall
          timeline={timeline}
          usage={conversation}
          evidence={evidence}
          selectedId={selection.spanId ?? selection.callId}
          onSelect={onSelect}
          onOpen={onOpen}
        />
      )}
    </Loaded>
  );
}
