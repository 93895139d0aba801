import { expect, onTestFinished } from 'vitest';
import {
  type QueryArguments,
  type QueryName,
  type QueryResult,
  runQuery,
} from '../../collector/src/api/queries/index.js';
import { Monitor } from '../../collector/src/monitor/monitor.js';
import type { WatchSettings } from '../../collector/src/monitor/watch.js';
import { decodeRequest } from '../../collector/src/otlp/decode.js';
import { newStorage } from '../store/engine.js';
import { type Export, spansExport } from '../support/otlp-json.js';
import type { TestSpan } from '../support/telemetry.js';

export type Pipeline = ReturnType<typeof openPipeline>;

/** The collector without its threads and timers, on a real store, so that a test decides when each step runs. */
export function openPipeline(settings: Partial<WatchSettings> = {}) {
  const storage = newStorage();
  const { store } = storage;
  const warnings: string[] = [];
  const newMonitor = () =>
    new Monitor(store, { stallAfterMs: 30_000, thresholds: {}, breakDeadlocks: false, ...settings }, (warning) =>
      warnings.push(warning),
    );
  let latestMs = 0;
  let monitor = newMonitor();
  const close = storage.remove;
  onTestFinished(close);

  async function ingest({ signal, body }: Export, arrivedMs = Math.max(Date.now(), latestMs)) {
    latestMs = Math.max(latestMs, arrivedMs);
    const decoded = decodeRequest({
      signal,
      encoding: 'json',
      gzipped: false,
      body: Buffer.from(JSON.stringify(body)),
    });
    expect(decoded).toMatchObject({ outcome: 'decoded', refusals: { count: 0 } });
    if (decoded.outcome === 'decoded') await store.append(decoded.batch, arrivedMs);
  }

  async function catchUp() {
    while (await monitor.step());
  }

  async function tick(nowMs: number) {
    latestMs = Math.max(latestMs, nowMs);
    await monitor.tick(nowMs);
    await catchUp();
  }

  async function query<Name extends QueryName>(name: Name, ...args: QueryArguments<Name>) {
    const answer = await runQuery(store, name, args);
    if ('invalid' in answer) throw new Error(answer.invalid);
    return answer.result as QueryResult<Name>;
  }

  return {
    folder: storage.folder,
    storage,
    warnings,
    store,
    monitor: () => monitor,
    ...{ ingest, catchUp, tick, query, close },
    async send(...spans: (TestSpan | TestSpan[])[]) {
      await ingest(spansExport(spans.flat()));
      await catchUp();
    },
    /** Lets time pass until every verdict is given. Findings are open or resolved, and oldest first. */
    async verdicts() {
      for (let ticks = 0; ticks === 0 || (await query('getStatus')).judging > 0; ticks++) {
        expect(ticks, 'ticks until all is judged').toBeLessThan(200);
        await tick(latestMs + 1000);
      }
      expect(warnings).toEqual([]);
      const traceIds = (await query('findTraces', { limit: 1000 })).items.map((trace) => trace.id);
      const judged = (await store.getFindings({ traceIds })).filter(({ status }) => status !== 'withdrawn');
      const findings = await Promise.all(judged.flatMap(({ id, isNote }) => (isNote ? [] : query('getFinding', id))));
      const notes = judged.flatMap(({ isNote, evidence, kind, summary, fix }) =>
        isNote ? { callId: evidence[0].id, kind, summary, fix } : [],
      );
      return { findings, notes };
    },
    restartMonitor() {
      monitor = newMonitor();
    },
    /** In full, oldest first. Each must agree with its row in the list. */
    async conversations() {
      const { items } = await query('findConversations', { limit: 1000 });
      items.sort((a, b) => a.startedAt.localeCompare(b.startedAt) || a.id.localeCompare(b.id));
      const details = await Promise.all(items.map(({ id }) => query('getConversation', id)));
      expect(details).toMatchObject(items);
      return details.filter((detail) => detail !== null);
    },
    async search(q: string) {
      return (await query('findConversations', { q })).items.map((item) => item.title).sort();
    },
  };
}

export async function conversationsOf(...spans: (TestSpan | TestSpan[])[]) {
  const pipeline = openPipeline();
  await pipeline.send(...spans);
  expect(pipeline.warnings).toEqual([]);
  return pipeline.conversations();
}
