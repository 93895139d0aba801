import { NOBODY, type Readings } from '../queries/readings.js';
import { LATENCY_BOUNDS_MS, type Total } from '../queries/totals.js';
import type { Counters, Slot } from './counters.js';
import { counter, gauge, histogram, type Sample } from './exposition.js';

const HEALTHS = ['healthy', 'degraded', 'failing', 'down', 'unknown'];

export function agentMetrics({ agents, openFindings, openDeadlocks }: Readings, counters: Counters): string[] {
  const slots = counters.slots();
  const of = (name: string): { agent: string } => ({ agent: counters.labelOf(name) });
  const each = (figure: Total['figure']): Sample[] =>
    slots.map(({ label, counts }) => [{ agent: label }, counts.get(label, figure)]);
  const counted = slots.flatMap(({ counts }) => counts.all());
  const eachBy = (figure: Total['figure'], label: string): Sample[] =>
    counted
      .filter((total) => total.figure === figure)
      .map(({ agent, detail, value }) => [{ agent, [label]: detail }, value]);

  const waits = agents.map(({ name, waits }): Sample => [of(name), waits]);
  const healths = agents.flatMap(({ name, health }) =>
    HEALTHS.map((one): Sample => [{ ...of(name), health: one }, Number(one === health)]),
  );
  const findings = openFindings.map(
    ({ agent, kind, confidence, count }): Sample => [{ ...of(agent ?? NOBODY), kind, confidence }, count],
  );
  const deadlocked = [
    ...agents.map(({ name }): Sample => [of(name), 0]),
    ...openDeadlocks.flat().map((name): Sample => [of(name), 1]),
  ];
  return [
    counter('a2ascope_calls_total', 'Calls that the agent was sent.', each('calls')),
    counter('a2ascope_calls_made_total', 'Calls that the agent made.', each('callsMade')),
    counter('a2ascope_call_errors_total', 'Calls to the agent that failed.', eachBy('errors', 'error_type')),
    counter('a2ascope_messages_total', 'Messages in the calls that the agent was sent.', each('messages')),
    histogram('a2ascope_send_duration_seconds', 'How long sends to the agent took.', slots.flatMap(latencies)),
    gauge('a2ascope_open_waits', 'Calls on which the agent is waiting.', waits),
    gauge('a2ascope_agent_health', '1 for the health that the agent has, and 0 for the others.', healths),
    counter('a2ascope_findings_total', 'Confirmed findings that blame the agent.', eachBy('findings', 'kind')),
    gauge('a2ascope_open_findings', 'Findings that blame the agent, and are neither over nor muted.', findings),
    counter('a2ascope_agent_deadlocks_total', 'Confirmed deadlocks with the agent in the ring.', each('deadlocks')),
    gauge('a2ascope_agent_open_deadlocks', 'Confirmed deadlocks that hold the agent now.', deadlocked),
    counter('a2ascope_deadlocks_total', 'Confirmed deadlocks.', counters.deadlocks),
    gauge('a2ascope_open_deadlocks', 'Confirmed deadlocks that are not over.', openDeadlocks.length),
  ];
}

function latencies({ label: agent, counts }: Slot): Sample[] {
  let sends = 0;
  const buckets = LATENCY_BOUNDS_MS.map((boundMs): Sample => {
    sends += counts.get(agent, 'sends', String(boundMs));
    return [{ agent, le: boundMs === Infinity ? '+Inf' : String(boundMs / 1000) }, sends, '_bucket'];
  });
  return [...buckets, [{ agent }, counts.get(agent, 'sendMicroseconds') / 1e6, '_sum'], [{ agent }, sends, '_count']];
}
