/** Prepared conversations, and a sender that retries as an exporter does. */

import { setTimeout as pause } from 'node:timers/promises';
import type { Collector } from '../../test/support/collector.js';
import { type Export, post } from '../../test/support/otlp-json.js';
import { call, EPOCH_MS, execution, newSpanId, type TestSpan, task } from '../../test/support/telemetry.js';
import { listAll } from '../support/api.js';

/** Six spans: `user` asks a planner, which asks `worker`. The worker named `flaky` always fails. */
export function conversation(user: string, worker: string, atMs: number): TestSpan[] {
  const state = worker === 'flaky' ? 'failed' : 'completed';
  const planner = { name: 'planner' };
  const ids = () => ({ taskId: `t-${newSpanId()}`, messageId: `m-${newSpanId()}`, state });
  const [outer, inner, at] = [ids(), ids(), atMs - EPOCH_MS];
  const text = `Plan a trip for ${outer.messageId}, by train if there is one, and say what it would cost. `.repeat(3);
  const asked = call({ from: { name: user }, to: planner, at, text, ...outer });
  const planning = execution(asked.server, [task(outer.taskId, state)]);
  const passed = call({
    from: planner,
    to: { name: worker },
    at: at + 10,
    tookMs: 60,
    under: planning,
    text,
    ...inner,
  });
  return [...asked.spans, planning, ...passed.spans, execution(passed.server, [task(inner.taskId, state)])];
}

const RETRY_MS = 50;

/** Resolves with the number of tries once it is acknowledged. */
export async function deliver(url: string, request: Export): Promise<number> {
  for (let tries = 1; ; tries++) {
    const reply = await post(url, request).catch(() => undefined);
    const text = await reply?.text().catch(() => '');
    if (reply?.status === 200) return tries;
    if (reply && ![429, 503].includes(reply.status)) throw new Error(`HTTP ${reply.status}: ${text}`);
    await pause(Number(reply?.headers.get('retry-after')) * 1000 || RETRY_MS);
  }
}

export function listOf<Item>(collector: Collector, path: string): Promise<Item[]> {
  return listAll(`${collector.url}/api/v1${path}${path.includes('?') ? '&' : '?'}limit=1000`);
}
