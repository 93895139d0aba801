/** Sends the same telemetry to two collectors, and keeps killing one. */

import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import Sqlite from 'better-sqlite3';
import type { Alert } from '../../collector/src/api/schemas/alerts.js';
import type { ConversationSummary } from '../../collector/src/api/schemas/conversations.js';
import type { FindingGroup } from '../../collector/src/api/schemas/findings.js';
import type { Status } from '../../collector/src/api/schemas/status.js';
import { type Collector, startCollector } from '../../test/support/collector.js';
import { type Export, heartbeatExport, spansExport } from '../../test/support/otlp-json.js';
import { cliPath, freePort, launch, tempDir } from '../../test/support/processes.js';
import { seeded } from '../false-alarms/random.js';
import { conversation, deliver, listOf } from './traffic.js';

const LANES = 3;
const WORKERS = ['search', 'search', 'maps', 'maps', 'flaky'];
/** A life lasts for some requests, so that a slow machine is under load too, and then for a moment more. */
const MOST_REQUESTS = 12;
const LONGEST_MOMENT_MS = 400;
/** Every fifth kill lands while it is starting. */
const EARLY_KILLS = 5;
const SETTLE_MS = 90_000;

export async function runKills(kills: number, seed: number, onKill: (count: number) => void = () => {}) {
  const random = seeded(seed, 'kills');
  const [data, port, startMs] = [tempDir(), await freePort(), Date.now()];
  const url = `http://127.0.0.1:${port}`;
  const steady = await startCollector();
  let survivor: Collector | undefined;
  const acknowledged: string[] = [];
  const sending: Promise<unknown>[] = [];
  let [requests, retried, isOver] = [0, 0, false];

  /** What is acknowledged is never sent again, so a loss would show. */
  async function send(request: Export): Promise<void> {
    if ((await deliver(url, request)) > 1) retried++;
    requests++;
    sending.push(deliver(steady.url, request));
  }
  async function lane(): Promise<void> {
    while (!isOver) {
      const spans = WORKERS.flatMap((worker) => conversation('user', worker, Date.now()));
      // So that a kill can fall between the two sides of a call.
      for (const half of [0, 1].map((side) => spans.filter((_, index) => index % 2 === side))) {
        await send(spansExport(half));
        acknowledged.push(...half.map(({ traceId, spanId }) => traceId + spanId));
      }
    }
  }
  /** Its end is reported just before a kill, and must still be paged for. */
  const crash = (name: string) => send(heartbeatExport({ name }, 0, { 'a2ascope.exit': 'crash' }));

  try {
    const lanes = Array.from({ length: LANES }, lane);
    let startUpMs = 0;
    for (let kill = 1; kill <= kills; kill++) {
      const launchedMs = Date.now();
      const victim = launch(process.execPath, [cliPath, 'serve', '--port', String(port), '--data', data.path]);
      try {
        if (kill % EARLY_KILLS === 0) await pause(random(0.5, 1) * startUpMs);
        else {
          await victim.waitFor(/a2ascope is at/);
          startUpMs = Date.now() - launchedMs;
          for (const until = requests + random(0, MOST_REQUESTS); requests < until; ) await pause(5);
          if (kill % EARLY_KILLS === 1) await crash(`mortal-${kill}`);
          await pause(random(0, LONGEST_MOMENT_MS));
        }
      } finally {
        await victim.stop('SIGKILL');
      }
      if ((await victim.exited).signal !== 'SIGKILL') throw new Error(`It ended by itself:\n${victim.output()}`);
      onKill(kill);
    }
    isOver = true;
    survivor = await startCollector({ data: data.path, port });
    await Promise.all(lanes);
    await Promise.all(sending);

    const range = `from=${new Date(startMs - 120_000).toISOString()}&to=${new Date(Date.now() + 120_000).toISOString()}`;
    const pair = [steady, survivor];
    const read = async () => (await Promise.all(pair.map((one) => outcomeOf(one, range)))) as [Outcome, Outcome];
    const deadlineMs = Date.now() + SETTLE_MS;
    while (Date.now() < deadlineMs && !(await Promise.all(pair.map(isSettled))).every(Boolean)) await pause(200);
    let [expected, actual] = await read();
    // Alert rules are evaluated every few seconds.
    while (Date.now() < deadlineMs && !isDeepStrictEqual(expected.alerts, actual.alerts)) {
      await pause(1000);
      [expected, actual] = await read();
    }
    await survivor.stop();
    return { requests, retried, acknowledged: acknowledged.sort(), ...readFile(data.path), expected, actual };
  } finally {
    isOver = true;
    await Promise.all([steady.stop(), survivor?.stop()]);
    data.remove();
  }
}

async function isSettled(collector: Collector): Promise<boolean> {
  const { backlog, judging } = (await collector.get('/status')) as Status;
  return backlog + judging === 0;
}

type Outcome = Awaited<ReturnType<typeof outcomeOf>>;

/** Without the times at which the collector got round to things. */
async function outcomeOf(collector: Collector, range: string) {
  const { spans, setAside } = (await collector.get('/status')) as Status;
  const findings = (await listOf<FindingGroup>(collector, '/findings')).filter(({ status }) => status !== 'withdrawn');
  const alerts = await listOf<Alert>(collector, '/alerts');
  return {
    spans,
    setAside,
    conversations: await listOf<ConversationSummary>(collector, '/conversations'),
    pairs: await listOf<object>(collector, `/pairs?${range}`),
    findings: findings
      .map(({ kind, agent, status, count, openCount }) => [kind, agent, status, count, openCount].join())
      .sort(),
    alerts: alerts.map(({ rule, agent, status }) => [rule, agent, status].join()).sort(),
  };
}

function readFile(folder: string) {
  const file = new Sqlite(join(folder, 'a2ascope.db'));
  const segments = file
    .prepare('SELECT lower(hex(trace_id)), lower(hex(span_ids)) FROM segments JOIN traces ON traces.id = trace')
    .raw()
    .all() as [string, string][];
  const stored = segments.flatMap(([traceId, ids]) => (ids.match(/.{16}/g) ?? []).map((id) => traceId + id));
  const integrity = file.pragma('integrity_check', { simple: true });
  file.close();
  return { stored: stored.sort(), integrity };
}
