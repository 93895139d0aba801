import type { RetentionSettings } from '../../collector/src/retention/policy.js';
import { Sweep } from '../../collector/src/retention/sweep.js';
import type { Pipeline } from '../collector/pipeline.js';
import { type CallSpec, call, message, task } from '../support/telemetry.js';

export const DAY_MS = 86_400_000;

export const [user, agent] = [{ name: 'user' }, { name: 'agent' }];

/** A conversation of one call, whose title is `text`. */
export function ask(text: string, spec: Partial<CallSpec> = {}) {
  const taskId = `task-${crypto.randomUUID()}`;
  const one = call({ from: user, to: agent, at: 0, text, taskId, state: 'completed', ...spec });
  return { ...one, id: one.client.traceId };
}

/** It fails with words that its finding quotes. */
export function failing(text: string, lastWords: string, spec: Partial<CallSpec> = {}) {
  const taskId = `task-${crypto.randomUUID()}`;
  const reply = task(taskId, 'failed', { says: message(`m-${taskId}`, lastWords) });
  return ask(text, { taskId, state: 'failed', reply, ...spec });
}

/** One whole sweep, as it would run `days` from now. */
export async function sweep(pipeline: Pipeline, days: number, settings: Partial<RetentionSettings> = {}) {
  const defaults = { contentMs: 30 * DAY_MS, historyMs: 180 * DAY_MS, abandonedMs: 60 * DAY_MS, maxBytes: Infinity };
  const nowMs = Date.now() + days * DAY_MS;
  const run = new Sweep(pipeline.store, pipeline.monitor(), { ...defaults, ...settings }, nowMs).run();
  const steps: string[][] = [];
  for (;;) {
    const { done, value } = await run.next();
    if (done) return { isOverCap: value, steps: steps.filter((traceIds) => traceIds.length > 0) };
    steps.push(value);
  }
}
