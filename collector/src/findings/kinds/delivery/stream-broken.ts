import { isSettled, isTerminal } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, isStockCall } from '../../../model/calls.js';
import { lastActivityMs, type Observation } from '../../../model/observations.js';
import { firstSide } from '../../../model/pairing.js';
import { asNumber } from '../../../model/records.js';
import { childrenOf } from '../../failures.js';
import { defineRule, type Scene } from '../../rule.js';
import { callerName, duration, plural, quote } from '../../wording.js';
import {
  callerHungUp,
  closerOf,
  compressionOf,
  endedAgo,
  endedByA2ascope,
  isStream,
  itemOf,
  lasted,
  laterCalls,
  resendsOf,
  spansUnder,
  stateAt,
  tookMs,
  turnAround,
} from './exchange.js';
import { type Fault, foldPassedOn, foldRepeats } from './faults.js';
import { learnStreaming, notAStream, undeclaredStream } from './stream-refused.js';

/** A stream that ends early, never ends, never starts, or is no stream at all. */
export const streamBroken = defineRule({
  kind: 'stream-broken',
  causedBy: ['agent-down', 'deadlock'],
  thresholds: { recoveryWaitMs: 10_000, closeWaitMs: 10_000, firstEventWaitMs: 30_000 },
  learn: learnStreaming,
  judge(scene, { recoveryWaitMs, closeWaitMs, firstEventWaitMs }) {
    const faults = scene.activity.calls
      .filter((call) => isStream(call) && !endedByA2ascope(call))
      .flatMap(
        (call) =>
          notAStream(scene, call, recoveryWaitMs) ??
          endedEarly(scene, call, recoveryWaitMs) ??
          neverEnded(scene, call, closeWaitMs) ??
          neverStarted(scene, call, firstEventWaitMs) ??
          undeclaredStream(scene, call) ??
          [],
      );
    return foldRepeats(foldPassedOn(faults));
  },
});

/** Undefined where the emitter does not record events, or the reply was no stream. */
function eventCount({ attributes, chunks }: Observation): number | undefined {
  const stated = asNumber(attributes[Attr.chunkCount]);
  return chunks.length > 0 ? Math.max(stated ?? 0, chunks.length) : stated;
}

function endedEarly(scene: Scene, call: Call, recoveryWaitMs: number): Fault | undefined {
  if (call.open || isSettled(stateAt(firstSide(call))) || !wasCutShort(scene, call)) return undefined;
  const turn = turnAround(scene.activity, call);
  // The caller may have had the outcome on another connection all along.
  const sawOutcome = (other: Call): boolean => isSettled(other.state) && other.startMs < call.startMs;
  if (turn && [turn.call, ...turn.followUps].some(sawOutcome)) return undefined;

  const recovery = [...laterCalls(scene, call), ...resendsOf(scene.activity, call)].find(
    (other) => !other.error && (other.method === 'PushNotification' ? isSettled(other.state) : looksAgain(other)),
  );
  const gapMs = recovery ? recovery.startMs - (call.endMs ?? Number.POSITIVE_INFINITY) : null;
  const isLate = gapMs === null ? endedAgo(scene, call, recoveryWaitMs) : lasted(scene, call, gapMs, recoveryWaitMs);
  if (!isLate || recovery?.method === 'PushNotification') return undefined;
  return {
    evidence: [call],
    variant: 'ended early',
    agent: call.callee,
    level: 'confirmed',
    resolved: !!recovery,
    ...explainCut(call),
  };
}

function looksAgain(call: Call): boolean {
  return call.messageId !== null || ['GetTask', 'SubscribeToTask', 'CancelTask'].includes(call.method);
}

function wasCutShort(scene: Scene, call: Call): boolean {
  const side = firstSide(call);
  const count = eventCount(side);
  if (count === undefined || callerHungUp(call) || (call.error && call.error.layer !== 'connection')) return false;
  if (side.endMs === null && (call.client || !hasCrashed(scene, call))) return false;
  // Events in an encoding that the observer cannot undo were never counted.
  if (count === 0) return call.client !== undefined || compressionOf(side) === undefined;
  // An event that could not be read may have been the last word.
  const last = itemOf(side.chunks.at(-1));
  return last !== undefined && last.kind !== 'message' && call.state !== 'unknown';
}

/** After a goodbye, it may be only the recording that stopped. */
function hasCrashed(scene: Scene, { callee, server }: Call): boolean {
  const instance = scene.instancesOf(callee).find(({ instanceId }) => instanceId === server?.instanceId);
  return instance !== undefined && (instance.exit === 'crash' || (instance.exit === null && instance.silent));
}

function explainCut(call: Call): Pick<Fault, 'summary' | 'fix'> {
  const { callee, server, execution, error } = call;
  const side = firstSide(call);
  const count = eventCount(side) ?? 0;
  const stream = `${callee}'s stream to ${callerName(call.caller)}`;
  const last = itemOf(side.chunks.at(-1))?.kind === 'artifact' ? 'an artifact chunk' : 'a status';
  const point =
    count === 0
      ? 'before its first event'
      : `after ${plural(count, 'event')}, the last ${last}, with the task still ${stateAt(side) ?? 'unfinished'}`;
  const recover = 'Callers should check the last state when a stream ends, and recover with a get or a subscription.';

  if (server?.endMs === null && call.lost) {
    return {
      summary: `${stream} was cut ${point}, when ${callee}'s process was lost.`,
      fix: `Find out why ${callee} stopped, and keep its tasks in a store that survives it. ${recover}`,
    };
  }
  if (call.client && (closerOf(server) === 'caller' || isSettled(stateAt(server)))) {
    const idleMs = (side.endMs as number) - (side.chunks.at(-1)?.atMs ?? side.startMs);
    return {
      summary: `Something between the two closed ${stream} ${point}, ${duration(tookMs(call))} in and after ${duration(idleMs)} of silence.`,
      fix: `Raise the idle and total limits of the proxy in front of ${callee}, and have ${callee} send keep-alives. ${recover}`,
    };
  }
  const thrown = execution?.exception;
  if (thrown) {
    return {
      summary: `${stream} ended ${point}, when its executor threw ${quote(`${thrown.type}: ${thrown.message}`)}.`,
      fix: `Catch the ${thrown.type} in ${callee}'s executor, and publish a failed state before the stream closes. ${recover}`,
    };
  }
  const bytes = asNumber(side.attributes[Attr.responseBytes]) ?? 0;
  if (count === 0 && bytes > 0 && !error) {
    return {
      summary: `${stream} closed after ${plural(bytes, 'byte')} that held no server-sent event.`,
      fix: `Have ${callee} write each event as a "data:" line followed by an empty line.`,
    };
  }
  const how = error ? `was cut (${error.type})` : 'closed';
  return {
    summary: `${stream} ${how} ${point}${server ? '' : `; whether ${callee} or a proxy ended it was not observed`}.`,
    fix: `Have ${callee} publish a terminal or interrupted state before its executor returns and the stream closes. ${recover}`,
  };
}

function neverEnded(scene: Scene, call: Call, closeWaitMs: number): Fault | undefined {
  const side = firstSide(call);
  if (call.lost || side.chunks.length === 0) return undefined;
  const shownHere = isTerminal(stateAt(side));
  const turn = turnAround(scene.activity, call);
  const state = shownHere ? call.state : turn?.state;
  // Once the server has closed its end, a caller that has yet to see the last event is only slow to read.
  const serverClosed = call.server?.endMs != null && closerOf(call.server) !== 'caller';
  if (!isTerminal(state) || (!shownHere && serverClosed)) return undefined;
  if (!shownHere && !call.server && !turn?.followUps.some((other) => isTerminal(other.state))) return undefined;

  const lastEventMs = scene.activity.clock(side, side.chunks.at(-1)?.atMs ?? side.startMs);
  const endedMs = shownHere ? lastEventMs : (turn?.news.findLast((news) => news.kind === 'state')?.atMs ?? 0);
  const lingerMs = call.open ? null : scene.activity.clock(side, lastActivityMs(side)) - Math.max(endedMs, lastEventMs);
  // A caller that dwells on the last event sees the close late, which only the server's side can rule out.
  if (
    !call.open &&
    (serverClosed ? lingerOf(call.server as Observation) < (lingerMs as number) / 2 : !callerHungUp(call))
  )
    return undefined;
  const witness = shownHere ? undefined : turn?.followUps.find((other) => isTerminal(other.state));
  if (!lasted(scene, call, lingerMs, closeWaitMs)) return undefined;
  const anchor = witness ?? turn?.call;
  if (call.open && !shownHere && anchor && !scene.waited(anchor, closeWaitMs)) return undefined;
  return {
    evidence: witness ? [call, witness] : [call],
    variant: 'never ended',
    agent: call.callee,
    level: 'confirmed',
    resolved: !call.open,
    summary: `${call.callee}'s stream to ${callerName(call.caller)} stayed open after its task was ${state}${shownHere ? '' : ', and never said so'}.`,
    fix: `Have ${call.callee} send the terminal state on every stream of the task, then close them; in 0.3 that event needs "final": true. Callers should stop reading at a terminal state, and set an idle deadline.`,
  };
}

function lingerOf(side: Observation): number {
  return lastActivityMs(side) - (side.chunks.at(-1)?.atMs ?? side.startMs);
}

function neverStarted(scene: Scene, call: Call, firstEventWaitMs: number): Fault | undefined {
  const { callee, client, server, execution } = call;
  const isSilent = [client, server, execution].every((side) => !side || side.chunks.length === 0);
  // A subscription to a quiet task may rightly have nothing to say.
  if (!isSilent || isStockCall(call) || call.lost || call.state !== null || call.method !== 'SendStreamingMessage')
    return undefined;
  if (!call.open && !callerHungUp(call)) return undefined;
  if (childrenOf(scene.activity, call).length > 0 || spansUnder(scene.activity, call).length > 0) return undefined;
  if (!lasted(scene, call, call.open ? null : tookMs(call), firstEventWaitMs)) return undefined;

  const instance = scene.instancesOf(callee).find(({ instanceId }) => instanceId === server?.instanceId);
  // With other work in hand, it may only be waiting its turn.
  if (instance?.openSpanIds.some((id) => id !== server?.spanId && id !== execution?.spanId)) return undefined;
  const unseen = instance ? 'and shows no sign of work' : 'and whether it is at work was not observed';
  return {
    evidence: [call],
    variant: 'never started',
    agent: callee,
    level: instance ? 'suspected' : 'note',
    resolved: !call.open,
    summary: `${callee} has sent no event on its stream to ${callerName(call.caller)}, ${unseen}.`,
    fix: `Have ${callee} publish its task as soon as the message arrives, and send keep-alives while it works. Callers should set a deadline for the first event.`,
  };
}
