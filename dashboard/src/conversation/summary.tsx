import { CircleX } from 'lucide-react';
import { useMemo } from 'react';
import { isSettled } from '../api/protocol';
import type { Task } from '../api/types';
import { AgentName } from '../ui/agent-name';
import { StateBadge } from '../ui/badges';
import { useFirst } from '../ui/use-first';
import { unexplained } from './evidence';
import { failuresOf } from './failures';
import type { Moment } from './moments';
import type { ViewProps } from './view';
import './summary.css';

const FAILURES_SHOWN = 3;
const TASKS_SHOWN = 8;

interface SummaryProps {
  moments: Moment[];
  onSelect(momentId: string): void;
}

/** The errors that no finding accounts for. */
export function Failures({ moments, evidence, onSelect }: SummaryProps & Pick<ViewProps, 'evidence'>) {
  const failures = useMemo(() => failuresOf(unexplained(moments, evidence)), [moments, evidence]);
  const [shown, more] = useFirst(failures, FAILURES_SHOWN);
  if (failures.length === 0) return null;
  return (
    <section className="failures" aria-label="Errors">
      {shown.map(({ momentId, agent, what, detail, count }) => (
        <button key={momentId} type="button" className="failure" onClick={() => onSelect(momentId)}>
          <CircleX />
          <bdi className="failure-agent truncate">{agent}</bdi>
          <bdi className="failure-what truncate">{what}</bdi>
          {count > 1 && <span className="failure-what">× {count}</span>}
          <bdi className="failure-detail truncate">{detail.slice(0, 400)}</bdi>
        </button>
      ))}
      {more}
    </section>
  );
}

export function Tasks({ tasks, moments, onSelect }: SummaryProps & { tasks: Task[] }) {
  const [shown, more] = useFirst(tasks, TASKS_SHOWN);
  if (tasks.length === 0) return null;

  const lostCalls = new Set(moments.filter(({ call }) => call?.lost).map(({ callId }) => callId));
  const isLost = (task: Task) => !isSettled(task.state) && task.callIds.every((id) => lostCalls.has(id));

  function reveal(task: Task) {
    const own = moments.filter(({ callId }) => task.callIds.includes(callId));
    const moment = own.findLast(({ states }) => states.includes(task.state)) ?? own.at(-1);
    if (moment) onSelect(moment.id);
  }

  return (
    <section className="strip" aria-label="Tasks">
      <h2 className="strip-title">Tasks</h2>
      {shown.map((task) => (
        <button
          key={`${task.agent} ${task.id}`}
          type="button"
          className="chip"
          title={`${task.id}\n${task.states.map(({ state }) => state).join(' → ')}`}
          onClick={() => reveal(task)}
        >
          <AgentName name={task.agent} />
          <StateBadge state={isLost(task) ? 'lost' : task.state} />
        </button>
      ))}
      {more}
    </section>
  );
}
