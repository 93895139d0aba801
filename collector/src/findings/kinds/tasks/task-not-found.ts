import { isSend, isTerminal, type TaskState } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, callAttribute, isCall } from '../../../model/calls.js';
import { byStart, groupBy, keyOf, unique } from '../../../model/collections.js';
import { taskOwner } from '../../../model/joining.js';
import { textAttribute } from '../../../model/observations.js';
import { innerSide } from '../../../model/pairing.js';
import { isProbe } from '../../../model/probes.js';
import { requestMessage } from '../../../model/sightings.js';
import { childrenOf, failedAncestors } from '../../failures.js';
import { defineRule, type Scene, type Verdict } from '../../rule.js';
import { callerAtStart, callerName, duration } from '../../wording.js';
import { sendAbove } from './loops.js';
import { mergeRepeats } from './repeats.js';
import { requestHeader } from './spans.js';

const MISSING = /not[ _]?found|does ?n[o']t exist|no such|unknown task|no active/i;
const CREDENTIALS = ['authorization', 'x-api-key', 'cookie'];

const thresholds = { retryWaitMs: 3000, taskKeptMs: 600_000 };
type Limits = typeof thresholds;
type Diagnosis = Omit<Verdict, 'evidence'>;

/** An agent was asked about a task that it does not have. Who issued the id tells why. */
export const taskNotFound = defineRule({
  kind: 'task-not-found',
  causedBy: ['agent-down', 'agent-unreachable'],
  thresholds,
  judge(scene, limits) {
    const { activity } = scene;
    const misses = activity.calls.filter(
      (call) =>
        (isTaskNotFound(call) || isBare404(call)) &&
        !isProbe(call) &&
        // In the first dialect, clients chose the ids.
        callAttribute(call, Attr.protocolVersion) !== '0.1' &&
        // A gateway only passes on what its backend said.
        !childrenOf(activity, call).some(
          (child) => isTaskNotFound(child) && child.requestTaskId === call.requestTaskId,
        ),
    );
    const byTask = groupBy(misses, (call) => keyOf(call.callee, call.requestTaskId));
    return mergeRepeats(
      [...byTask.values()].flatMap((calls) => judgeMisses(scene, calls as [Call, ...Call[]], limits)),
    );
  },
});

export function isTaskNotFound({ error, method, requestTaskId }: Call): boolean {
  if (!error || error.layer === 'connection' || !requestTaskId || method === 'PushNotification') return false;
  // The same code stands for a push configuration that is missing, and some applications have their own use for it.
  if (/config/i.test(error.message)) return false;
  const saysSo = MISSING.test(error.message);
  const namesTask = /task/i.test(error.message);
  if (error.type === 'TASK_NOT_FOUND') return saysSo || namesTask || error.message === '';
  if (error.type === 'NOT_FOUND') return namesTask || !isSend(method);
  return saysSo && namesTask && error.code !== -32601 && !/method/i.test(error.message);
}

/** Over REST this may be a missing task, or a wrong path. */
function isBare404(call: Call): boolean {
  const isAboutTask = ['GetTask', 'CancelTask', 'SubscribeToTask'].includes(call.method) && call.requestTaskId !== null;
  const isRest = callAttribute(call, Attr.binding) === 'HTTP+JSON';
  return call.error?.type === '404' && isAboutTask && isRest && !/Cannot (GET|POST)/.test(call.error.message);
}

function judgeMisses(scene: Scene, misses: [Call, ...Call[]], limits: Limits): Verdict[] {
  const { activity } = scene;
  const [miss] = misses;
  const taskId = miss.requestTaskId as string;
  const history = scene.callsAboutTask(taskId).toSorted(byStart);
  const shown = history.filter((call) => call.taskId === taskId && stateOf(call) !== null);
  const shownHere = shown.filter((call) => taskOwner(call) === miss.callee);
  const issuer = shown.map(taskOwner).find((owner) => owner !== null) ?? ownerAbove(miss);

  let diagnosis: Diagnosis | undefined;
  if (shownHere.length > 0) diagnosis = explainLoss(scene, misses, shownHere, history, limits);
  else if (issuer) diagnosis = leaked(miss, issuer);
  else if (isTaskNotFound(miss)) diagnosis = neverIssued(scene, miss);
  if (!diagnosis) return [];

  // The calls that met the outage tie this finding to its cause.
  const outageIds = new Set(
    history.filter((call) => call.callee === miss.callee && (call.lost || isOutage(call))).map(({ id }) => id),
  );
  const outage = outageIds.size > 0 ? activity.calls.filter(({ id }) => outageIds.has(id)) : [];
  const consequences = unique(misses.flatMap((call) => failedAncestors(activity, call)));
  return [{ ...diagnosis, evidence: [...misses, ...consequences, ...outage] }];
}

function stateOf(call: Call): TaskState | null {
  return (textAttribute(call.execution, Attr.lastState) as TaskState | undefined) ?? call.state;
}

/** An executor that passes its own task's id on may do so before it has published that task. */
function ownerAbove({ parent, requestTaskId }: Call): string | undefined {
  const isOwn = parent && isCall(parent) && textAttribute(parent.execution, Attr.taskId) === requestTaskId;
  return isOwn ? parent.callee : undefined;
}

function leaked({ caller, callee, requestTaskId }: Call, issuer: string): Diagnosis {
  const whose = issuer === caller ? 'its own task' : `${issuer}'s task`;
  return {
    ...{ variant: 'leaked', agent: caller, level: 'confirmed' },
    summary: `${callerAtStart(caller)} gave ${callee} the id of ${whose} ${requestTaskId}, which ${callee} does not know.`,
    fix: `A task id means something only to the agent that issued it. Have ${callerName(caller)} keep ids for each remote agent, leave taskId out of a first message, and name related tasks in referenceTaskIds.`,
  };
}

function neverIssued(scene: Scene, miss: Call): Diagnosis {
  const { caller, callee, requestTaskId } = miss;
  // A message that continues a task carries the context that came with it.
  const isFirstMessage = isSend(miss.method) && miss.contextId === null;
  if (!isFirstMessage && scene.instancesOf(callee).length === 0) {
    return {
      ...{ variant: 'unknown', agent: callee, level: 'note' },
      summary: `${callee} has no task ${requestTaskId}; the cause is unknown, since the task may be older than the recorded traffic.`,
      fix: `Check where ${callerName(caller)} got the id, and whether ${callee} has restarted since.`,
    };
  }
  // Only a caller that is itself in a new conversation cannot have kept the id from an earlier one.
  const above = sendAbove(miss);
  const isCertain = isFirstMessage && above?.requestTaskId === null && !requestMessage(above)?.contextId;
  return {
    ...{ variant: 'invented', agent: caller, level: isCertain ? 'confirmed' : 'suspected' },
    summary: `${callerAtStart(caller)} ${isSend(miss.method) ? `sent ${callee} a message for` : `asked ${callee} about`} task ${requestTaskId}, an id that no agent was seen to issue${isCertain ? '' : ': it is made up, or older than the recorded traffic'}.`,
    fix: `Only ${callee} can make its task ids. Have ${callerName(caller)} leave taskId out of a first message, and use the id in the reply from then on.`,
  };
}

function explainLoss(
  scene: Scene,
  misses: [Call, ...Call[]],
  shown: Call[],
  history: Call[],
  limits: Limits,
): Diagnosis | undefined {
  const [miss] = misses;
  const { callee, requestTaskId } = miss;
  const creation = shown[0] as Call;
  const before = shown.filter((call) => call === creation || call.startMs < miss.startMs);
  const after = shown.filter(
    (call) => call !== creation && call.startMs >= miss.startMs && call.method !== 'PushNotification',
  );
  const isFinished = before.some((call) => isTerminal(stateOf(call)));
  const ageMs = miss.startMs - ((before.at(-1) as Call).endMs ?? miss.startMs);
  if (hasOtherCredentials(miss, creation) || (isFinished && miss.method === 'CancelTask')) return undefined;

  const lost = (level: Verdict['level'], summary: string, resolved = false): Diagnosis => ({
    ...{ variant: 'lost', agent: callee, level, summary, resolved },
    fix: `Give ${callee} a durable task store that all its instances share. Routing each task's calls to one instance helps only until that one restarts.`,
  });
  const [issuedBy, missedBy] = [instanceOf(creation), instanceOf(miss)];
  const isOtherInstance = issuedBy !== undefined && missedBy !== undefined && issuedBy !== missedBy;
  if (misses.every((call) => call.method === 'SubscribeToTask')) {
    if (isFinished) return undefined;
    if (after[0] && (instanceOf(after[0]) ?? missedBy) === missedBy) return executionGone(miss, after[0]);
    if (!after[0] && !scene.waited(miss, limits.retryWaitMs)) return undefined;
  }
  if (after.length === 0 && ageMs > limits.taskKeptMs) {
    return lost(
      'note',
      `${callee} no longer has task ${requestTaskId}, last seen ${duration(ageMs)} earlier, which may have aged out.`,
    );
  }
  const other = scene.instancesOf(callee).find((instance) => instance.instanceId === missedBy);
  // An instance that died at once may not have reported the task, but one that is younger than the task did not make it.
  const uptimeMs = other && miss.server ? miss.server.startMs - other.startedMs : Number.POSITIVE_INFINITY;
  const isYounger = issuedBy === undefined && uptimeMs < miss.startMs - (creation.endMs ?? miss.startMs);
  if (isOtherInstance || isYounger) {
    const ranSideBySide =
      after.length > 0 || (other !== undefined && other.startedMs < (creation.server?.startMs ?? 0));
    return ranSideBySide
      ? lost(
          'confirmed',
          `One instance of ${callee} created task ${requestTaskId} and another could not find it, so they do not share a task store.`,
        )
      : lost(
          'confirmed',
          `${callee} lost task ${requestTaskId} in a restart: the instance that was asked for it started after the task was created.`,
        );
  }
  if (after[0]) {
    // A store may lag just after a write, but then it catches up for good.
    const flips = before.length > 1 || (misses.at(-1) as Call).startMs > after[0].startMs;
    return flips && missedBy === undefined
      ? lost(
          'suspected',
          `${callee} finds task ${requestTaskId} on some calls and not on others, as replicas with separate task stores do.`,
        )
      : lost('note', `${callee} could not find task ${requestTaskId} for a while, and then found it again.`);
  }
  const lastShownMs = (before.at(-1) as Call).startMs;
  const wasDown = history.some(
    (call) => call.callee === callee && call.startMs >= lastShownMs && call.startMs < miss.startMs && isOutage(call),
  );
  if (wasDown && missedBy === undefined) {
    return lost(
      'confirmed',
      `${callee} lost task ${requestTaskId} in a restart: it stopped answering, and has not known the task since.`,
    );
  }
  if (isFinished || !scene.waited(miss, limits.retryWaitMs)) return undefined;
  // Secrets are not recorded, so two users of one caller look alike.
  const mayBeOtherUser = CREDENTIALS.some((name) => requestHeader(miss.client ?? miss.server, name));
  return lost(
    mayBeOtherUser ? 'note' : 'suspected',
    `${callee} no longer finds task ${requestTaskId}, which it created and was not seen to finish.`,
  );
}

/** A proxy's instance says nothing of its target's, and stock spans may name none. */
function instanceOf(call: Call): string | undefined {
  const side = innerSide(call);
  return side && side.instanceId !== side.service ? side.instanceId : undefined;
}

function isOutage({ error, httpStatus }: Call): boolean {
  const isConnection = error?.layer === 'connection' && !/Abort|Timeout|CANCELLED|DEADLINE/.test(error.type);
  return isConnection || httpStatus === 502 || httpStatus === 503;
}

/** An agent rightly hides one user's tasks from another. */
function hasOtherCredentials(miss: Call, creation: Call): boolean {
  if (callAttribute(miss, Attr.tenant) !== callAttribute(creation, Attr.tenant)) return true;
  const [theirs, ours] = [miss, creation].map((call) =>
    CREDENTIALS.map((name) => requestHeader(call.client ?? call.server, name) ?? '').join(''),
  );
  return theirs !== ours || (theirs !== '' && (miss.caller === null || miss.caller !== creation.caller));
}

function executionGone({ caller, callee, requestTaskId }: Call, found: Call): Diagnosis | undefined {
  // A task that has settled has no execution to follow.
  if (found.state !== 'working' && found.state !== 'submitted') return undefined;
  return {
    ...{ variant: 'execution gone', agent: callee, level: 'confirmed' },
    summary: `${callee} still stores task ${requestTaskId} as ${found.state}, but has no execution of it for ${callerName(caller)} to subscribe to.`,
    fix: `Have ${callerName(caller)} fall back to GetTask. Have ${callee} share its event queues between instances, and fail the tasks whose execution it has lost.`,
  };
}
