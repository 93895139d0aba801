/** The one way in for recordings. Until the first arrives, or an agent is up, a process has no timer and no thread. */
import type { Ending } from './delivery/heartbeat.js';
import { watchExit } from './exit.js';
import { warnOnce } from './guard.js';
import { isUp } from './hosting.js';
import { Instance } from './instance.js';
import { now, type Recording } from './recording.js';
import { runInScope } from './scope.js';
import { settings } from './settings.js';

let running: { instance: Instance; unwatch(): void } | undefined;
let stopped = false;

/** When false, the hooks pass everything straight through. */
export function isRecording(): boolean {
  return !stopped && settings().endpoint !== undefined;
}

export function resume(): void {
  stopped = false;
}

function instance(): Instance | undefined {
  const { endpoint } = settings();
  if (running || stopped || !endpoint) return running?.instance;
  try {
    // The beat must not keep the first request's context alive.
    const instance = runInScope({ agent: {} }, () => new Instance(endpoint));
    running = { instance, unwatch: watchExit(closeSync, (signals) => instance.hold(signals)) };
  } catch (error) {
    stopped = true;
    warnOnce('delivery', `nothing is recorded, because a worker thread cannot be started: ${error}`);
  }
  return running?.instance;
}

/** Starts the heartbeats of an agent that is ready for calls, or brings them up to date. */
export function announceIfUp(): void {
  if (isUp()) instance()?.announce();
}

/** From now on the span is reported, and so is the root around it. */
export function track(recording: Recording): void {
  if (recording.tracked) return;
  recording.tracked = true;
  if (recording.around) track(recording.around);
  if (recording.ended) instance()?.finish(recording);
  else instance()?.add(recording);
  for (const copy of recording.held?.splice(0) ?? []) track(copy);
}

const MAX_HELD = 256;

/** Most ordinary requests never call an agent, and what they do is then the application's own business. */
export function trackWithRoot(recording: Recording): void {
  const root = recording.around;
  if (root?.role !== 'root' || root.tracked) {
    track(recording);
    return;
  }
  root.held ??= [];
  if (root.held.length < MAX_HELD) root.held.push(recording);
}

export function finish(recording: Recording, time = now()): void {
  if (recording.ended) return;
  recording.endTime = Math.max(time, recording.startTime);
  if (recording.tracked) instance()?.finish(recording);
}

/** Forgets a span whose ids another has taken over. */
export function abandon(recording: Recording): void {
  running?.instance.remove(recording);
}

export function countDropped(): void {
  instance()?.countDropped();
}

export function countUndecoded(side: string): void {
  instance()?.metrics.countUndecoded(side);
}

function stop(): Instance | undefined {
  const last = running;
  last?.instance.settle(true);
  last?.unwatch();
  running = undefined;
  stopped = true;
  return last?.instance;
}

function closeSync(ending: Ending): void {
  stop()?.closeSync(ending);
}

let closing: Promise<unknown> = Promise.resolve();

/** Sends what is left, says goodbye and stops recording. */
export async function close(): Promise<void> {
  closing = Promise.all([closing, stop()?.close({ exit: 'goodbye', detail: 'shutdown' })]);
  await closing;
}
