import { isFailure } from '#sdk/wire/model';
import { largest, smallest, unique } from '../../../model/collections.js';
import type { OpenExecution } from '../../../model/unfinished.js';
import { currentId, type Edge, findKnots, reach, shortestCycle, type Vertex } from '../../../model/wait-graph.js';
import { citeAlso, end, idOf, raise } from '../../citing.js';
import type { Confidence, Finding, RingMember } from '../../finding.js';
import { hasLiveDelegate, heldUpBy, type Outlook, silenceMs } from './outlook.js';
import { describeRing } from './ring.js';

/** Every member must have reported this far past the last change, and news within it is part of the ring's closing. */
const SETTLE_MS = 1000;

/** Agents that poll each other, or answer without a sign of starting, are often only a moment from an answer. */
const SUSPICION_MS = 4000;

export interface Deadlocks {
  findings: Finding[];
  /** Rings that are too young to judge. Hand them back next time: a timeout may end one before it is confirmed. */
  forming: Finding[];
}

export function judgeDeadlocks(outlook: Outlook, wereOpen: Finding[], wereForming: Finding[]): Deadlocks {
  const { graph, present } = outlook;
  const result: Deadlocks = { findings: [], forming: [] };
  const open = wereOpen.map((finding) => {
    return {
      ...finding,
      ring: (finding.ring ?? []).map((member) => ({ ...member, callId: currentId(graph, member.callId) })),
    };
  });
  const unmatched = new Set(open.filter((finding) => holds(finding, outlook)));
  for (const finding of open.filter((one) => !unmatched.has(one))) {
    const wasWrong = finding.confidence === 'suspected' && !finding.intervention && !wasCutShort(finding, outlook);
    result.findings.push(end(finding, wasWrong ? 'withdrawn' : 'resolved', present.nowMs));
  }
  for (const finding of wereForming) {
    if (!holds(finding, outlook) && timedOut(finding, outlook))
      result.findings.push(end(finding, 'resolved', present.nowMs));
  }

  const moving = reach(
    graph.vertices.filter((vertex) => isAtWork(vertex, outlook)),
    'in',
  );
  for (const knot of findKnots(graph.vertices.filter((vertex) => !moving.has(vertex)))) {
    const verdict = weigh(knot, outlook);
    if (verdict === 'moving') continue;
    const known = [...unmatched].filter(({ ring }) => knot.has(graph.byId.get(ring?.[0]?.callId ?? '') as Vertex));
    for (const finding of known) {
      unmatched.delete(finding);
      const confidence = verdict === 'confirmed' ? verdict : finding.confidence;
      result.findings.push({ ...finding, confidence, evidence: citeAlso(finding.evidence, heldUpBy(knot)) });
    }
    if (known.length > 0 || verdict === 'unclear') continue;
    if (verdict === 'forming') result.forming.push(blame(knot, 'confirmed', outlook));
    else result.findings.push(blame(knot, verdict, outlook));
  }
  // The ring is still there, but progress can be reached from it.
  const disproved = [...unmatched].filter(({ confidence }) => confidence === 'suspected');
  result.findings.push(...disproved.map((finding) => end(finding, 'withdrawn', present.nowMs)));
  return result;
}

/** Work may be silent for long, and so may an execution that waits on nothing. */
function isAtWork(vertex: Vertex, outlook: Outlook): boolean {
  const { execution, out } = vertex;
  if (!execution || (out.length > 0 && execution.work.length === 0)) return false;
  return silenceMs(outlook, execution) < outlook.patienceMs(execution) || hasLiveDelegate(outlook, vertex);
}

/** `forming` will be confirmed, and `unclear` may be suspected, once the members have reported for long enough. */
function weigh(knot: Set<Vertex>, outlook: Outlook): Confidence | 'moving' | 'forming' | 'unclear' {
  const { stallAfterMs } = outlook.present;
  const reached = [...reach(knot, 'out')];
  const edges = reached.flatMap((vertex) => vertex.out);
  const executions = reached.flatMap((vertex) => vertex.execution ?? []);
  const closedMs = largest(edges.map((edge) => edge.sinceMs));
  const movedMs = largest(executions.map(outlook.movedMs));
  const stillMs = smallest(executions.map(outlook.knownUntilMs)) - Math.max(closedMs, movedMs);
  if (stillMs >= Math.max(stallAfterMs, SETTLE_MS)) return 'confirmed';
  if (movedMs > closedMs + SETTLE_MS) return 'moving';
  if (edges.every((edge) => edge.isFirm)) return stillMs >= SETTLE_MS ? 'confirmed' : 'forming';
  return stillMs >= Math.min(SUSPICION_MS, stallAfterMs / 2) ? 'suspected' : 'unclear';
}

/** Whether each member still waits on the next. */
function holds({ ring }: Finding, { graph }: Outlook): boolean {
  return (ring ?? []).every((member, index, members) => {
    const next = graph.byId.get((members[(index + 1) % members.length] as RingMember).callId);
    const leadsOn = ({ to }: Edge): boolean =>
      to === next || (!to.execution && to.out.some((edge) => edge.to === next));
    return graph.byId.get(member.callId)?.out.some(leadsOn) ?? false;
  });
}

/** Whether the ring ended by an error, a cancel or a crash, and not because a member moved on by itself. */
function wasCutShort({ ring }: Finding, { latest }: Outlook): boolean {
  const calls = (ring ?? []).flatMap((member) => latest(member.callId) ?? []);
  return calls.some(({ lost, error, state }) => lost || error !== null || isFailure(state) || state === 'canceled');
}

function timedOut({ ring }: Finding, { latest }: Outlook): boolean {
  const calls = (ring ?? []).flatMap((member) => latest(member.callId) ?? []);
  return calls.some(
    ({ error, lost, startMs, endMs }) => error?.layer === 'connection' && !lost && (endMs ?? 0) - startMs >= SETTLE_MS,
  );
}

function blame(knot: Set<Vertex>, confidence: Confidence, outlook: Outlook): Finding {
  const { present } = outlook;
  // The wait that closed the knot leads the ring, and its agent is blamed.
  const inner = [...knot].flatMap((vertex) => vertex.out.filter((edge) => edge.wait && knot.has(edge.to)));
  // Two agents' clocks cannot order calls that are milliseconds apart, but a call is younger than the one it serves.
  const served = new Set(inner.map(({ wait }) => wait?.call.parent?.id));
  const innermost = inner.filter(({ wait }) => wait?.by !== 'call' || !served.has(wait.call.id));
  const closing = (innermost.length > 0 ? innermost : inner).reduce((a, b) => (b.sinceMs > a.sinceMs ? b : a));
  const cycle = shortestCycle(closing.from, knot).filter((edge) => edge.from.execution);
  const ring = cycle.map(({ from, wait, sinceMs }): RingMember => {
    const { agent, taskId, id } = from.execution as OpenExecution;
    const isAbortable = wait?.call.client && present.instances.get(wait.instanceId)?.abortable;
    const breakable = isAbortable
      ? { instanceId: wait.instanceId, callId: wait.call.id, taskId: wait.by === 'poll' ? wait.call.taskId : null }
      : null;
    return { agent, taskId, callId: id, waitsBy: wait?.by ?? 'queue', sinceMs: Math.round(sinceMs), breakable };
  });
  const isSure = cycle.every((edge) => edge.wait || edge.isFirm);
  const waits = cycle.flatMap(({ wait }) => wait?.call ?? []);
  return raise(
    {
      ...{ kind: 'deadlock', confidence, ring, ...describeRing(ring, isSure) },
      id: idOf('deadlock', ...ring.map(({ callId }) => callId).sort()),
      agent: (ring[0] as RingMember).agent,
      signature: idOf('deadlock', ...unique(ring.map(({ agent }) => agent)).sort()),
      evidence: citeAlso([], [...waits, ...heldUpBy(knot)]),
    },
    present.nowMs,
  );
}
