/** When a rule would have fired, by the code that evaluates it for real. */

import type { Alert } from '../model/alerts.js';
import { BUCKET_WIDTHS_MS, floorTo } from '../model/buckets.js';
import { smallest } from '../model/collections.js';
import type { Store } from '../store/store.js';
import { evaluate, FLAPPING_MS } from './lifecycle.js';
import type { Rule } from './rules.js';

const MOST_STEPS = 1440;

export async function preview(
  store: Store,
  rule: Rule,
  fromMs: number,
  toMs: number,
): Promise<{ startMs: number; stepMs: number; alerts: Alert[] }> {
  const pairs = await store.getPairs();
  const listeningSinceMs = smallest([toMs, ...pairs.map(({ firstMs }) => firstMs)]);
  const startMs = Math.max(fromMs, listeningSinceMs);
  const [bucketMs] = BUCKET_WIDTHS_MS;
  const stepMs = Math.max(1, Math.ceil((toMs - startMs) / MOST_STEPS / bucketMs)) * bucketMs;
  const history = { ...store, getPairs: async () => pairs };

  const fired = new Map<string, Alert>();
  let current: Alert[] = [];
  // Each moment is the last of a bucket, so that no reading sees what came after it.
  for (let endMs = floorTo(startMs, bucketMs) + bucketMs - 1; endMs < toMs + stepMs; endMs += stepMs) {
    const nowMs = Math.min(endMs, toMs);
    const occasion = { store: history, nowMs, beforeMs: endMs - stepMs, listeningSinceMs, isForgotten: () => false };
    const { alerts } = await evaluate(rule, current, occasion);
    for (const alert of alerts.filter(({ status }) => status !== 'pending')) {
      fired.set(alert.id, { ...alert, summary: fired.get(alert.id)?.summary ?? alert.summary });
    }
    current = alerts.filter(({ resolvedMs }) => nowMs - (resolvedMs ?? nowMs) <= FLAPPING_MS);
  }
  return { startMs, stepMs, alerts: [...fired.values()] };
}
