import { memo, useMemo } from 'react';
import type { Conversation } from '../api/types';
import { EvidenceMark } from '../findings/evidence-links';
import { formatDuration } from '../format/quantities';
import { Axis, axisStyle, placed } from '../traces/axis';
import { AgentName } from '../ui/agent-name';
import { StateBadge, toneOf } from '../ui/badges';
import { useVirtualRows } from '../ui/virtual-rows';
import { layOutTasks, type TaskRow } from './task-layout';
import './task-states.css';

const [ROW_PX, HEAD_PX] = [52, 42];

interface TaskStatesProps {
  conversation: Conversation;
  evidence: ReadonlyMap<string, number>;
  selectedCallId: string | null;
  onSelectCall(callId: string): void;
}

export function TaskStates({ conversation, evidence, selectedCallId, onSelectCall }: TaskStatesProps) {
  const { durationMs } = conversation;
  const rows = useMemo(() => layOutTasks(conversation), [conversation]);
  const selected = rows.find(({ task }) => selectedCallId !== null && task.callIds.includes(selectedCallId));
  const onSelect = ({
    task: {
      callIds: [first],
    },
  }: TaskRow) => first && onSelectCall(first);
  const { pane, drawn, height } = useVirtualRows({
    rows,
    rowPx: ROW_PX,
    headPx: HEAD_PX,
    selectedId: selected?.id ?? null,
    onSelect,
  });
  if (rows.length === 0)
    return <p className="panel-empty">No task was made: every answer here was a plain message or an error.</p>;
  return (
    <div className="waterfall" style={axisStyle(durationMs)} {...pane}>
      <div className="waterfall-head task-columns">
        <span>Task</span>
        <span>State</span>
        <Axis durationMs={durationMs} />
      </div>
      <div className="virtual waterfall-rows" style={{ height }}>
        {drawn.map(({ row, top, tabStop }) => (
          <button
            key={row.id}
            type="button"
            className="virtual-row waterfall-row task-columns task-row"
            style={{ top }}
            data-id={row.id}
            aria-current={row === selected}
            tabIndex={tabStop ? 0 : -1}
            onClick={() => onSelect(row)}
          >
            <Cells row={row} evidence={evidence} totalMs={durationMs} />
          </button>
        ))}
      </div>
    </div>
  );
}

const Cells = memo(function Cells(props: Pick<TaskStatesProps, 'evidence'> & { row: TaskRow; totalMs: number }) {
  const { task, lost, stretches } = props.row;
  const flag = task.callIds.map((id) => props.evidence.get(id)).find(Boolean);
  const words = stretches.map(({ state, durationMs }) =>
    durationMs > 0 ? `${state} ${formatDuration(durationMs)}` : state,
  );
  return (
    <>
      <span className="task-name">
        <span className="fact">
          <AgentName name={task.agent} />
          {flag && <EvidenceMark number={flag} title="Evidence of the diagnosis above" />}
        </span>
        <code className="task-id faint truncate" title={task.id}>
          {task.id}
        </code>
      </span>
      <span>
        <StateBadge state={lost ? 'lost' : task.state} />
      </span>
      <span className="waterfall-track" title={words.join(' → ')}>
        {stretches.map((stretch, index) => (
          <span
            // biome-ignore lint/suspicious/noArrayIndexKey: a state can recur, and the list only grows
            key={index}
            className="task-stretch"
            data-tone={toneOf(stretch.state)}
            style={placed(stretch, props.totalMs)}
          />
        ))}
        <span className="task-story truncate">{words.join(' → ')}</span>
      </span>
    </>
  );
});
