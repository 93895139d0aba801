import { Attr } from '#sdk/wire/telemetry';
import { type Call, relayError } from '../../../model/calls.js';
import { isAlive } from '../../../model/instances.js';
import { textAttribute } from '../../../model/observations.js';
import { innerSide, serverSpans } from '../../../model/pairing.js';
import { shown } from '../../cards/addresses.js';
import { isPasserBy } from '../../cards/headers.js';
import { childrenOf, hasFailed } from '../../failures.js';
import { defineRule, type Scene } from '../../rule.js';
import { callerAtStart, callerName } from '../../wording.js';
import { type Fault, judgeAttempts } from './attempts.js';
import { misledByCard } from './card-unreachable-url.js';
import { hostHasAnswered, learnContacts } from './contacts.js';
import { type Blocked, blockedCalls, type Obstacle, obstacleIn, whatHappened } from './targets.js';
import { strayedFromCards } from './unadvertised-target.js';

/** The address is right, as far as anyone can tell, but no agent answered there. */
export const agentUnreachable = defineRule({
  kind: 'agent-unreachable',
  generic: true,
  thresholds: { retryWaitMs: 3000, startWaitMs: 10_000 },
  learn: learnContacts,
  judge(scene, { retryWaitMs, startWaitMs }) {
    const faults = blockedCalls(scene.activity)
      .filter((blocked) => isUnexplained(scene, blocked, retryWaitMs))
      // Agents that start together ask for each other's cards until they are up.
      .map((blocked) => ({
        ...blame(scene, blocked),
        patienceMs: blocked.call.method === 'GetAgentCard' ? startWaitMs : 0,
      }));
    return judgeAttempts(scene, faults, retryWaitMs);
  },
});

function isUnexplained(scene: Scene, blocked: Blocked, graceMs: number): boolean {
  const { activity } = scene;
  const { call, obstacle } = blocked;
  // Whoever was asking, the proxy's own target is known to be meant.
  if (relayError(call) && !innerSide(call)) return true;
  if (obstacle === 'path' || obstacle === 'bad request' || isPasserBy(call)) return false;
  // An agent that has the request in hand is slow, and one that answers for its own card is not out of reach.
  if (call.server && obstacle === 'timeout') return false;
  if (innerSide(call) && obstacle === 'gateway' && call.method === 'GetAgentCard') return false;
  if (activity.outcomes.get(call)?.turnState === 'canceled') return false;
  if (obstacle === 'gateway' && childrenOf(activity, call).some((child) => hasFailed(activity, child))) return false;
  return !misledByCard(scene, blocked, graceMs) && !strayedFromCards(scene, blocked);
}

function blame(scene: Scene, { call, target, obstacle }: Blocked): Fault {
  const { caller, callee } = call;
  const failure = relayError(call);
  const behind = serverSpans(call)
    .map((span) => textAttribute(span, Attr.proxyTarget))
    .findLast(Boolean);
  if (failure && behind) {
    const cause = obstacleIn(failure);
    const what = cause ? whatHappened(call, cause) : `it failed with ${shown(failure.type)}`;
    return {
      ...{ call, variant: cause ?? obstacle, agent: callee },
      summary: `The proxy at ${target.url} could not reach ${callee} at ${shown(behind)} for ${callerName(caller)}: ${what}${stateOf(scene, call)}.`,
      fix: fixFor(cause ?? obstacle, callee, shown(behind)),
    };
  }
  const isNamed = !target.url.includes(callee);
  const whom = isNamed ? `${callee} at ${target.url}` : target.url;
  const isNew = !call.server && !hostHasAnswered(scene.memory, target.host);
  const state = isNew ? '; nothing has been seen to answer there' : stateOf(scene, call);
  return {
    call,
    variant: obstacle,
    agent: callee,
    // With nobody watching the far end, an agent that is slow looks the same as one that is gone.
    level: obstacle === 'timeout' ? 'suspected' : 'confirmed',
    summary: `${callerAtStart(caller)} could not reach ${whom}: ${whatHappened(call, obstacle)}${state}.`,
    fix: fixFor(obstacle, isNamed ? callee : 'the agent', target.url),
  };
}

function stateOf(scene: Scene, { callee }: Call): string {
  const instances = scene.instancesOf(callee);
  if (instances.length === 0) return '';
  if (instances.some(isAlive)) return `, though ${callee} was still sending heartbeats`;
  const last = instances.reduce((latest, other) => (other.heardMs > latest.heardMs ? other : latest));
  const at = new Date(last.heardMs).toISOString();
  return last.exit === 'goodbye' ? `; it had shut down cleanly at ${at}` : `; it was last heard from at ${at}`;
}

function fixFor(obstacle: Obstacle, agent: string, url: string): string {
  switch (obstacle) {
    case 'dns':
      return `Check the host name in ${url}, and that the caller's network can resolve it.`;
    case 'tls':
      return `Check that ${agent} serves TLS there, with a current certificate for that name that the caller trusts.`;
    case 'gateway':
      return `Check that ${agent} is up and ready, and that any proxy in front of it has the right upstream and waits long enough.`;
    case 'timeout':
      return `Check that ${agent} is running and that no firewall drops its traffic. If it is only slow, stream or poll in place of a blocking call.`;
    case 'reset':
      return `Check whether ${agent} restarted, or a proxy closed the connection. Retry with the same message id.`;
    default:
      return `Start ${agent}, or check that it listens at ${url} on an interface that the caller can reach.`;
  }
}
