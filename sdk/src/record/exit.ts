import { EventEmitter } from 'node:events';
import { constants } from 'node:os';
import { isMainThread } from 'node:worker_threads';
import { type Ending, endingOf } from './delivery/heartbeat.js';
import { guard } from './guard.js';

export type Signal = 'SIGTERM' | 'SIGINT';
const SIGNALS: Signal[] = ['SIGTERM', 'SIGINT'];

/**
 * Calls `onEnd` just before the process ends, without changing how it ends. `onHold` is told which signals would kill
 * at once but for this. Returns the way to stop watching.
 */
export function watchExit(onEnd: (ending: Ending) => void, onHold: (signals: Signal[]) => void): () => void {
  const onExit = (code: number) => guard(() => onEnd(endingOf(Number(process.exitCode ?? code), null)));
  process.on('exit', onExit);
  const unwatchSignals = isMainThread
    ? watchSignals((signal) => guard(() => onEnd(endingOf(null, signal))), onHold)
    : undefined;
  return () => {
    process.off('exit', onExit);
    unwatchSignals?.();
  };
}

/**
 * A listener takes away a signal's default, which is to kill, and libraries count listeners to decide whether they
 * should. So ours is there only while it is the only one, and then it does the killing itself.
 */
function watchSignals(beforeDeath: (signal: Signal) => void, onHold: (signals: Signal[]) => void): () => void {
  const kill = process.kill;
  let watching = true;
  let rearranging = false;

  // tsx hides its own listener from `process.listeners`.
  const listeners = (signal: Signal) => EventEmitter.prototype.listeners.call(process, signal);

  function onSignal(signal: Signal): void {
    // A bare `process.emit(signal)` has no argument, and would not have killed.
    if (signal) process.kill(process.pid, signal);
  }

  function arrange(event: string | symbol, anotherIsComing: boolean): void {
    const signal = SIGNALS.find((name) => name === event);
    if (!signal || rearranging) return;
    rearranging = true;
    if (anotherIsComing || !watching) process.off(signal, onSignal);
    else if (listeners(signal).length === 0) process.on(signal, onSignal);
    rearranging = false;
    guard(() => onHold(SIGNALS.filter((name) => listeners(name).includes(onSignal))));
  }
  const onNewListener = (event: string | symbol) => arrange(event, true);
  const onRemoveListener = (event: string | symbol) => arrange(event, false);

  // A process that signals itself to die expects to be dead before its next statement.
  const killAfterFlush: typeof kill = (pid, given = 'SIGTERM') => {
    const signal = SIGNALS.find((name) => name === given || constants.signals[name] === given);
    if (watching && signal && pid === process.pid && listeners(signal).includes(onSignal)) {
      beforeDeath(signal);
      unwatch();
    }
    return kill.call(process, pid, given);
  };

  function unwatch(): void {
    watching = false;
    process.off('newListener', onNewListener).off('removeListener', onRemoveListener);
    for (const signal of SIGNALS) arrange(signal, false);
    if (process.kill === killAfterFlush) process.kill = kill;
  }

  process.kill = killAfterFlush;
  // First in line, so that Node's own listener, which comes next, starts to catch the signal again for the newcomer.
  (process as EventEmitter).prependListener('newListener', onNewListener).on('removeListener', onRemoveListener);
  for (const signal of SIGNALS) arrange(signal, false);
  return unwatch;
}
