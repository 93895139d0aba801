// Usage: npm run bench:conversation
// What reading one long conversation costs, in four shapes and at two sizes. The time should grow as the size does.

import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { runQuery } from '../../collector/src/api/queries/index.js';
import { decodeRequest } from '../../collector/src/otlp/decode.js';
import { openSqliteStore } from '../../collector/src/store/sqlite/store.js';
import type { Store } from '../../collector/src/store/store.js';
import { chat, copied, inside } from '../../test/collector/host-spans.js';
import { spansExport } from '../../test/support/otlp-json.js';
import {
  type CallSpec,
  call,
  execution,
  root,
  statusUpdate,
  type TestSpan,
  task,
} from '../../test/support/telemetry.js';

const SIZES = [1250, 5000];
const SPANS_PER_EXPORT = 2000;
const RUNS = 2;
const [planner, worker] = [{ name: 'planner' }, { name: 'worker' }];

function underRoot(size: number, specOf: (index: number) => Partial<CallSpec>) {
  const under = root(planner, 0, size * 10 + 100);
  const calls = Array.from({ length: size }, (_, index) =>
    call({ from: planner, to: worker, at: index * 10 + 1, tookMs: 8, under, taskId: 't', ...specOf(index) }),
  );
  return { calls, spans: [under, ...calls.flatMap(({ spans }) => spans)] };
}

const SHAPES: Record<string, (size: number) => TestSpan[]> = {
  'tasks with a model call each'(size) {
    const { calls, spans } = underRoot(size, (index) => ({ taskId: `t${index}`, state: 'completed' }));
    const work = calls.flatMap(({ server }, index) => {
      const executed = execution(server, [task(`t${index}`, 'working'), statusUpdate(`t${index}`, 'completed')]);
      return [executed, inside(executed, copied(chat('gpt-4o', 100 + index, 5)))];
    });
    return [...spans, ...work];
  },
  'polls of one task': (size) =>
    underRoot(size, (index) => ({ method: index ? 'GetTask' : 'SendMessage', state: 'working' })).spans,
  'turns of one task': (size) => underRoot(size, (index) => ({ continues: index > 0, state: 'input-required' })).spans,
  'one chain of calls'(size) {
    let under: TestSpan | undefined;
    return Array.from({ length: size }, (_, index) => {
      const [from, to] = index % 2 ? [worker, planner] : [planner, worker];
      const link = call({
        from,
        to,
        under,
        at: index * 2,
        tookMs: (size - index) * 4 + 10,
        taskId: `t${index}`,
        state: 'completed',
      });
      under = link.server;
      return link.spans;
    }).flat();
  },
};

async function fill(store: Store, spans: TestSpan[]): Promise<void> {
  for (let start = 0; start < spans.length; start += SPANS_PER_EXPORT) {
    const body = Buffer.from(JSON.stringify(spansExport(spans.slice(start, start + SPANS_PER_EXPORT)).body));
    const decoded = decodeRequest({ signal: 'traces', encoding: 'json', gzipped: false, body });
    if (decoded.outcome !== 'decoded') throw new Error(`The spans were refused: ${JSON.stringify(decoded)}`);
    await store.append(decoded.batch, Date.now());
  }
}

/** The least of several runs, over all threads. Other work on the machine moves it less than it moves the clock. */
async function cpuMs(work: () => Promise<unknown>): Promise<number> {
  let leastMs = Number.POSITIVE_INFINITY;
  for (let run = 0; run < RUNS; run++) {
    const before = process.cpuUsage();
    await work();
    const { user, system } = process.cpuUsage(before);
    leastMs = Math.min(leastMs, Math.round((user + system) / 1000));
  }
  return leastMs;
}

const rows = [];
for (const [shape, spansOf] of Object.entries(SHAPES)) {
  for (const calls of SIZES) {
    const folder = mkdtempSync(join(tmpdir(), 'a2ascope-bench-'));
    const store = openSqliteStore(folder, 'write');
    try {
      const spans = spansOf(calls);
      await fill(store, spans);
      // Each shape is one trace, so no monitor has to run to say which traces belong to it.
      const reader = { ...store, getConversationTraces: async (id: string) => ({ id, traceIds: [id] }) };
      const read = (name: 'getConversation' | 'getConversationTimeline') =>
        cpuMs(() => runQuery(reader, name, [spans[0]?.traceId]));
      rows.push({
        shape,
        calls,
        conversationMs: await read('getConversation'),
        timelineMs: await read('getConversationTimeline'),
      });
    } finally {
      await store.close();
      rmSync(folder, { recursive: true });
    }
  }
}
console.table(rows);
console.log(
  `CPU time on ${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]?.toFixed(1)}`,
);
