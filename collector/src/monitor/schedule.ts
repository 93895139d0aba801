import type { Monitor } from './monitor.js';

/** Waiting a little lets one step take both sides of a call. */
const IDLE_MS = 100;
const TICK_MS = 400;
/** After this long without news, the feed is read only at ticks, as it is under load. */
const LULL_MS = 5000;
const RETRY_MS = 1000;

export interface MonitorEvents {
  changed(traceIds: string[]): void;
  warn(message: string): void;
}

interface Supervisor extends MonitorEvents {
  stepped(): Promise<void>;
  failed(error: unknown): void;
}

/** Runs the monitor until the returned function is called. That resolves once the step in hand is over. */
export function runMonitor(monitor: Monitor, events: Supervisor): () => Promise<void> {
  let stopped = false;
  let lastTickMs = Number.NEGATIVE_INFINITY;
  let lastNewsMs = Date.now();
  let lastFailure = '';
  let timer: NodeJS.Timeout;
  let running: Promise<void>;

  const round = async (): Promise<number> => {
    if (Math.abs(Date.now() - lastTickMs) >= TICK_MS) {
      lastTickMs = Date.now();
      if (await monitor.tick(lastTickMs)) events.changed([]);
    }
    const readBefore = monitor.recordsRead;
    const traceIds = await monitor.step();
    if (monitor.recordsRead > readBefore) lastNewsMs = Date.now();
    if (traceIds) events.changed(traceIds);
    await events.stepped();
    lastFailure = '';
    const untilTickMs = Math.min(TICK_MS, Math.max(0, lastTickMs + TICK_MS + 1 - Date.now()));
    const isJudged = monitor.judged?.nowMs === lastTickMs;
    if (isJudged && monitor.isBusy) return untilTickMs;
    if (traceIds) return 0;
    return Date.now() - lastNewsMs > LULL_MS ? untilTickMs : Math.min(IDLE_MS, untilTickMs);
  };
  const retryLater = (error: unknown): number => {
    if (String(error) !== lastFailure) events.warn(`The monitor will try again: ${error}`);
    lastFailure = String(error);
    events.failed(error);
    return RETRY_MS;
  };
  const next = (): void => {
    running = round()
      .catch(retryLater)
      .then((delayMs) => {
        if (!stopped) timer = setTimeout(next, delayMs);
      });
  };
  next();
  return () => {
    stopped = true;
    clearTimeout(timer);
    return running;
  };
}
