import { isSettled } from '#sdk/wire/model';
import { type Call, isCall } from '../../../model/calls.js';
import type { OpenExecution } from '../../../model/unfinished.js';
import { currentId, type Vertex } from '../../../model/wait-graph.js';
import { citeAlso, end, idOf, raise } from '../../citing.js';
import type { Finding } from '../../finding.js';
import { callerName, duration } from '../../wording.js';
import { hasLiveDelegate, heldUpBy, type Outlook, silenceMs } from './outlook.js';

type Leaf = Vertex & { execution: OpenExecution };

/** An execution that waits on nothing, and has been silent for too long. Those above it only wait, and are not blamed. */
export function judgeStuck(outlook: Outlook, open: Finding[], isExplained: (call: Call) => boolean): Finding[] {
  const { graph, present } = outlook;
  const unmatched = new Map(open.map((finding) => [currentId(graph, finding.evidence[0]?.id ?? ''), finding]));
  const findings: Finding[] = [];
  for (const vertex of graph.byId.values()) {
    const { execution } = vertex;
    const { id, exchange, state } = execution;
    if (!isCall(exchange) || isSettled(state) || !isLeaf(vertex, graph.queued.has(execution))) continue;
    if (hasLiveDelegate(outlook, vertex)) continue;
    const known = unmatched.get(id);
    if (known && outlook.movedMs(execution) < known.raisedMs) {
      unmatched.delete(id);
      findings.push({ ...known, evidence: citeAlso(known.evidence, heldUpBy([vertex])) });
    } else if (!known && silenceMs(outlook, execution) >= outlook.patienceMs(execution) && !isExplained(exchange)) {
      findings.push(blame(outlook, vertex, exchange));
    }
  }
  for (const [id, finding] of unmatched) {
    const call = outlook.latest(id);
    const wasOnlySlow = finding.confidence === 'suspected' && call !== undefined && !call.error && !call.lost;
    findings.push(end(finding, wasOnlySlow ? 'withdrawn' : 'resolved', present.nowMs));
  }
  return findings;
}

/** An execution that may or may not have started is only taken to wait for those that came before it. */
function isLeaf({ execution, out }: Leaf, isQueued: boolean): boolean {
  return !out.some(({ wait, to }) => wait || isQueued || to.out.some((holder) => holder.sinceMs < execution.startMs));
}

function blame(outlook: Outlook, vertex: Leaf, call: Call): Finding {
  const { execution } = vertex;
  const { agent, instanceId, state } = execution;
  const { variant, why, fix } = explain(outlook, execution);
  const caller = callerName(call.caller);
  const what = state ? `${agent}'s task for ${caller} is still ${state}` : `${agent} has not answered ${caller}`;
  // From outside, an open call that shows no state may as well be a long model call.
  const isSure = instanceId !== null || state !== null;
  return raise(
    {
      ...{ kind: 'task-stuck', agent, fix },
      id: idOf('task-stuck', execution.id),
      confidence: isSure ? 'confirmed' : 'suspected',
      summary: `${what} after ${duration(silenceMs(outlook, execution))} without progress${why}.`,
      signature: idOf('task-stuck', variant, agent),
      evidence: citeAlso([], heldUpBy([vertex])),
    },
    outlook.present.nowMs,
  );
}

function explain(outlook: Outlook, execution: OpenExecution): { variant: string; why: string; fix: string } {
  const { agent, exchange, instanceId, work, hasReturned } = execution;
  const innermost = work.at(-1);
  if (innermost !== undefined) {
    return {
      variant: `work ${innermost}`,
      why: `: it is waiting for ${innermost}`,
      fix: `Give ${agent}'s ${innermost} a timeout, and publish a failed state when it runs out.`,
    };
  }
  if (hasReturned) {
    return {
      variant: 'returned',
      why: ': its executor has returned without settling it',
      fix: `Have ${agent}'s executor publish a final or interrupted state on every path before it returns, and give pollers a deadline.`,
    };
  }
  if (instanceId === null) {
    return {
      variant: 'outside',
      why: `; it is seen only through ${isCall(exchange) && exchange.server ? 'a proxy' : 'its caller'}, so what it is doing is unknown`,
      fix: `Run ${agent} with a2ascope to see its work. Have it publish a final state on every path, and give its callers a deadline.`,
    };
  }
  if (execution.delegatedIds.length > 0) {
    return {
      variant: 'delegated',
      why: '; it may be waiting to hear of a task that it sent without waiting, which shows no progress either',
      fix: `Check that the task which ${agent} delegated can finish while ${agent} waits, and that its pushes arrive. Poll as a fallback, with a deadline.`,
    };
  }
  if (outlook.graph.queued.has(execution)) {
    return {
      variant: 'queued',
      why: ', although nothing is running ahead of it',
      fix: `Check that ${agent} frees its worker or lock on every path, failures included, and that its queue is being read.`,
    };
  }
  return {
    variant: 'silent',
    why: ', and it has no open work and waits on no agent',
    fix: `Look in ${agent}'s executor for an await that never ends, or a path that publishes no final state. If it is only slow, have it publish progress, or raise --stall-after.`,
  };
}
