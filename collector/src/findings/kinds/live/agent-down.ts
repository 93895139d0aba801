import type { Call } from '../../../model/calls.js';
import { unique } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { type Instance, isAlive, isDeath, isLost, isServing } from '../../../model/instances.js';
import { innerSide } from '../../../model/pairing.js';
import { arrivalOf, citeAlso, end, idOf, raise } from '../../citing.js';
import { failedAncestors } from '../../failures.js';
import type { Citation, Finding } from '../../finding.js';
import type { Present } from '../../present.js';
import { callerName, listOf, plural } from '../../wording.js';

type Death = NonNullable<Finding['death']>;

/** An instance that falls silent died up to this long after its last heartbeat. */
const HEARTBEAT_MS = 2000;

/** `gone` has just stopped. That is a finding if it was no goodbye, and left an agent that has served calls with nothing. */
export function judgeEnding(agent: string, gone: Instance, present: Present): Finding | undefined {
  const instances = present.instancesOf(agent);
  const deaths = instances.filter((instance) => !isAlive(instance) && isDeath(instance, instances));
  if (!isDeath(gone, instances)) return undefined;
  // A silent death is noticed late, so a replica that crashed after it may have been excused by it.
  const ended = deaths.reduce((last, other) => (other.heardMs > last.heardMs ? other : last), gone);
  const diedByMs = ended.heardMs + (ended.exit ? 0 : HEARTBEAT_MS);
  const outlivedIt = (other: Instance): boolean =>
    isServing(other) &&
    other.startedMs + (other.offsetMs ?? 0) <= diedByMs &&
    (isAlive(other) || other.heardMs > diedByMs);
  if (instances.some(outlivedIt)) return undefined;
  const how = ended.exit
    ? `ended with ${ended.exitDetail ?? 'a crash'}`
    : 'stopped sending heartbeats without a goodbye';
  const couldHearGoodbye = ended.exit !== null || ended.heardMs >= present.listeningSinceMs;
  const finding = raise(
    {
      ...{ kind: 'agent-down', agent, evidence: [], summary: '', fix: fixFor(agent, ended) },
      id: idOf('agent-down', agent, ended.instanceId, ended.heardMs),
      confidence: couldHearGoodbye ? 'confirmed' : 'suspected',
      signature: idOf('agent-down', agent),
      death: { instanceId: ended.instanceId, heardMs: ended.heardMs, how },
    },
    present.nowMs,
  );
  return retell(finding);
}

function fixFor(agent: string, { exitDetail, exit }: Instance): string {
  let why = exit ? 'its last output should say why it ended' : 'it was killed, or its machine or network is gone';
  if (exitDetail === 'SIGKILL')
    why = 'SIGKILL usually comes from a memory limit, or from a supervisor whose stop timed out';
  return `Start ${agent} again, and find out why it ended: ${why}. Calls that it had in hand have to be sent again.`;
}

/** Over once the agent runs again. If the instance itself is heard again, it was only cut off. */
export function judgeReturn(finding: Finding, present: Present): Finding | undefined {
  const { instanceId, heardMs } = finding.death as Death;
  const heardSince = present.instancesOf(finding.agent as string).filter((other) => other.heardMs > heardMs);
  if (heardSince.some((other) => other.instanceId === instanceId && other.exit !== 'crash')) {
    return end(finding, 'withdrawn', present.nowMs);
  }
  const isBack = heardSince.some((other) => isServing(other) && (isAlive(other) || other.exit === 'goodbye'));
  return isBack ? end(finding, 'resolved', present.nowMs) : undefined;
}

/** The finding with the activity's calls that the death cut or refused, and the failures that those led to. */
export function withCasualties(finding: Finding, activity: Activity, present: Present): Finding | undefined {
  const { instanceId, heardMs } = finding.death as Death;
  const [fromMs, toMs] = [heardMs - HEARTBEAT_MS, (finding.endedMs ?? Number.POSITIVE_INFINITY) + HEARTBEAT_MS];
  const isMeanwhile = (atMs = 0): boolean => atMs >= fromMs && atMs <= toMs;
  const diedWithIt = (side: Call['server']): boolean =>
    side !== undefined &&
    isLost(side, present.instances) &&
    (side.instanceId === instanceId || isMeanwhile(present.instances.get(side.instanceId)?.heardMs));
  const wentUnanswered = (call: Call): boolean =>
    !innerSide(call) &&
    (call.error?.layer === 'connection' || [502, 503, 504].includes(call.httpStatus ?? 0)) &&
    isMeanwhile(arrivalOf(call));

  const received = activity.calls.filter((call) => call.callee === finding.agent);
  const inHand = received.filter(({ server, execution }) => diedWithIt(server) || diedWithIt(execution));
  const unanswered = received.filter(wentUnanswered);
  const abandoned = activity.calls.filter(({ caller, client }) => caller === finding.agent && diedWithIt(client));
  if (inHand.length + unanswered.length + abandoned.length === 0) return undefined;

  const passedUp = [...inHand, ...unanswered].flatMap((call) => failedAncestors(activity, call));
  const lostIds = new Set(inHand.map(({ id }) => id));
  const evidence = citeAlso(finding.evidence, [...inHand, ...unanswered, ...abandoned, ...passedUp]);
  return retell({
    ...finding,
    confidence: inHand.length + unanswered.length > 0 ? 'confirmed' : finding.confidence,
    evidence: evidence.map((item) => (lostIds.has(item.id) ? { ...item, lost: true } : item)),
  });
}

function retell(finding: Finding): Finding {
  const { agent, evidence, confidence } = finding;
  const { how, heardMs } = finding.death as Death;
  const callersOf = (calls: Citation[]): string => listOf(unique(calls.map(({ caller }) => callerName(caller))));
  const lost = evidence.filter((call) => call.lost);
  const unanswered = evidence.filter((call) => !call.lost && call.callee === agent);
  const clauses = [
    `${agent} is down: its last instance ${how}, and was last heard at ${new Date(heardMs).toISOString().slice(11, 19)} UTC`,
    confidence === 'suspected' && 'the collector was not listening then, so it may have been stopped on purpose',
    lost.length > 0 && `it had ${plural(lost.length, 'call')} in hand, from ${callersOf(lost)}`,
    unanswered.length > 0 && `calls from ${callersOf(unanswered)} have gone unanswered`,
  ];
  return { ...finding, summary: `${clauses.filter(Boolean).join('; ')}.` };
}
