import { isSend, isTerminal } from '#sdk/wire/model';
import type { Call } from '../../../model/calls.js';
import { flatMap, unique } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import type { Observation } from '../../../model/observations.js';
import { sourcesOf } from '../../../model/sightings.js';
import type { Turn } from '../../../model/tasks.js';
import { childrenOf } from '../../failures.js';
import { defineRule, type Scene } from '../../rule.js';
import { callerName, duration, listOf, plural } from '../../wording.js';
import { modelSpansOf } from '../tasks/spans.js';
import { callerHungUp, lasted, spansUnder, tookMs } from './exchange.js';
import { type Fault, foldRepeats } from './faults.js';

/** A cancel that was not refused, and did not stop the work. */
export const cancelIgnored = defineRule({
  kind: 'cancel-ignored',
  thresholds: { stopWaitMs: 30_000, windDownMs: 5000 },
  judge(scene, { stopWaitMs, windDownMs }) {
    const faults = flatMap(
      flatMap(scene.activity.tasks, (task) => task.turns),
      (turn) => {
        const cancels = turn.followUps.filter((call) => call.method === 'CancelTask');
        const cancel = cancels.find(wasTaken);
        const fault =
          cancel && (workedOn(scene, turn, cancel, windDownMs) ?? notStopped(scene, turn, cancel, stopWaitMs));
        const evidence = unique([cancel, ...cancels, turn.call, ...(fault?.evidence ?? [])]) as Fault['evidence'];
        return fault ? [{ ...fault, evidence }] : [];
      },
    );
    return foldRepeats(faults);
  },
});

/**
 * The official JS servers answer only once the task has settled. When the executor does nothing, the cancel hangs,
 * and is at last refused because the task has completed; `notStopped` tells that from a prompt refusal by its length.
 */
function wasTaken(cancel: Call): boolean {
  if (cancel.lost) return false;
  if (!cancel.error) return true;
  const wasHeld = cancel.error.type === 'TASK_NOT_CANCELABLE' && tookMs(cancel) >= PROMPT_MS;
  return wasHeld || (cancel.server !== undefined && callerHungUp(cancel));
}

const PROMPT_MS = 500;

const fixFor = (agent: string): string =>
  `Implement cancel in ${agent}'s executor: stop the work, cancel its child tasks, and publish the canceled state. Callers should check the state that a cancel returns.`;

function receivedMs({ clock }: Activity, cancel: Call): number {
  return cancel.server ? clock(cancel.server, cancel.server.startMs) : cancel.startMs;
}

function notStopped(scene: Scene, turn: Turn, cancel: Call, stopWaitMs: number): Fault | undefined {
  const { activity } = scene;
  const { callee } = cancel;
  const { execution } = turn.call;
  const sinceMs = receivedMs(activity, cancel);
  const asked = `${callerName(cancel.caller)} canceled it`;
  const lastSeen = turn.followUps.findLast((call) => call !== cancel && call.state !== null && !isTerminal(call.state));
  const seenForMs = (lastSeen?.startMs ?? 0) - cancel.startMs;
  const fault = { evidence: [cancel], variant: 'ignored', agent: callee, fix: fixFor(callee) } satisfies Partial<Fault>;

  if (isTerminal(turn.state)) {
    // A poll may show the end long after it came, so without the executor only the last sight of it running counts.
    const endedMs = turn.news.findLast((news) => news.kind === 'state')?.atMs ?? 0;
    const ranForMs = execution || cancel.error ? endedMs - sinceMs : seenForMs;
    if (!lasted(scene, cancel, ranForMs, stopWaitMs)) return undefined;
    const summary = `${callee}'s task ran on for ${duration(ranForMs)} after ${asked}, and ended as ${turn.state}.`;
    return { ...fault, level: 'confirmed', resolved: true, summary };
  }
  if (turn.call.lost || !scene.waited(cancel, stopWaitMs)) return undefined;
  const isKnown = execution !== undefined || cancel.open || lasted(scene, cancel, seenForMs, stopWaitMs);
  return {
    ...fault,
    level: isKnown ? 'confirmed' : 'note',
    summary: isKnown
      ? `${callee}'s task is still ${turn.state} after ${asked}${cancel.open ? ', and the cancel has had no answer' : ''}.`
      : `${callee}'s task was still ${turn.state} when ${asked}, and whether it stopped was not observed.`,
  };
}

/** Marked as canceled, and yet beginning new things. */
function workedOn(scene: Scene, turn: Turn, cancel: Call, windDownMs: number): Fault | undefined {
  if (turn.state !== 'canceled' && cancel.state !== 'canceled') return undefined;
  const { activity } = scene;
  const { clock } = activity;
  const canceledMs = turn.news.find((news) => news.kind === 'state' && news.state === 'canceled')?.atMs;
  const sinceMs = Math.max(receivedMs(activity, cancel), canceledMs ?? cancel.endMs ?? 0);
  const isLate = (atMs: number): boolean => lasted(scene, cancel, atMs - sinceMs, windDownMs);
  const beganLate = (span: Observation | undefined): boolean => span !== undefined && isLate(clock(span, span.startMs));

  const sends = childrenOf(activity, turn.call).filter((child) => isSend(child.method) && beganLate(child.client));
  const spans = spansUnder(activity, turn.call).filter(beganLate);
  const modelCalls = modelSpansOf(activity, turn.call).filter(beganLate).length;
  const requests = spans.filter((span) => span.role === 'work').length;
  // Only the callee's side says when an event was made: a caller may read it late.
  const source = (turn.call.execution ?? turn.call.server) && sourcesOf(turn.call, clock)[0];
  const chunks = source?.sightings.filter(({ item, atMs }) => item.kind === 'artifact' && isLate(atMs)).length ?? 0;

  const deeds = [
    sends.length > 0 &&
      `sent ${plural(sends.length, 'message')} to ${listOf(unique(sends.map((send) => send.callee)))}`,
    modelCalls > 0 && `began ${plural(modelCalls, 'model call')}`,
    chunks > 0 && `published ${plural(chunks, 'artifact chunk')}`,
  ].filter((deed) => deed !== false);
  // One late request may be the cleaning up.
  if (deeds.length === 0 && requests < 2) return undefined;
  return {
    evidence: [cancel, ...sends],
    variant: 'ignored',
    agent: cancel.callee,
    level: deeds.length > 0 ? 'confirmed' : 'suspected',
    summary: `${cancel.callee} marked its task as canceled for ${callerName(cancel.caller)}, but then ${listOf(deeds) || `made ${plural(requests, 'request or tool call', 'requests or tool calls')}`}.`,
    fix: fixFor(cancel.callee),
  };
}
