import { CircleX } from 'lucide-react';
import { useMemo, useState } from 'react';
import type { Task } from '../api/types';
import { AgentName } from '../ui/agent-name';
import { StateBadge } from '../ui/badges';
import { failuresOf } from './failures';
import type { Moment } from './moments';
import './summary.css';

const FAILURES_SHOWN = 3;
const TASKS_SHOWN = 8;

interface SummaryProps {
  moments: Moment[];
  onSelect(momentId: string): void;
}

export function Failures({ moments, onSelect }: SummaryProps) {
  const failures = useMemo(() => failuresOf(moments), [moments]);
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

  function reveal(task: Task) {
    const own = moments.filter(({ callId }) => task.callIds.includes(callId));
    const moment = own.findLast(({ states }) => states.includes(task.state)) ?? own.at(-1);
    if (moment) onSelect(moment.id);
  }

  return (
    <section className="tasks" aria-label="Tasks">
      <h2 className="tasks-title">Tasks</h2>
      {shown.map((task) => (
        <button
          key={`${task.agent} ${task.id}`}
          type="button"
          className="task"
          title={`${task.id}\n${task.states.map(({ state }) => state).join(' → ')}`}
          onClick={() => reveal(task)}
        >
          <AgentName name={task.agent} />
          <StateBadge state={task.state} />
        </button>
      ))}
      {more}
    </section>
  );
}

/** The first few items, and the button that shows the others. */
function useFirst<Item>(items: Item[], count: number) {
  const [all, setAll] = useState(false);
  const button = items.length > count && (
    <button type="button" className="link summary-more" aria-expanded={all} onClick={() => setAll(!all)}>
      {all ? 'Show fewer' : `Show ${items.length - count} more`}
    </button>
  );
  return [all ? items : items.slice(0, count), button] as const;
}
