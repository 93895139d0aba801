/** npm run bench:overload -- [--seconds 60] [--times 5]. Finds what the collector can take, and then sends it more. Linux only. */

import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { setTimeout as pause } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { Finding } from '../../collector/src/api/schemas/findings.js';
import type { Status } from '../../collector/src/api/schemas/status.js';
import { type Collector, startCollector } from '../../test/support/collector.js';
import { heartbeatExport, spansExport } from '../../test/support/otlp-json.js';
import { conversation, deliver, listOf } from './traffic.js';

const { values } = parseArgs({
  options: { seconds: { type: 'string', default: '60' }, times: { type: 'string', default: '5' } },
});
const [seconds, times] = [Number(values.seconds), Number(values.times)];
const CAPACITY_SECONDS = 20;
const CONVERSATIONS_PER_BATCH = 50;
const SPANS_PER_BATCH = CONVERSATIONS_PER_BATCH * 6;
const NOISY = ['noisy-1', 'noisy-2', 'noisy-3'];
const QUIET = ['quiet-1', 'quiet-2', 'quiet-3', 'quiet-4', 'quiet-5'];
const READS = ['/', '/api/v1/status', '/api/v1/conversations', '/api/v1/agents', '/api/v1/findings'];

let batches = 1;

/** Stamps new ids and the time on one prepared body, or making the load would take the cores that it is meant for. */
function batchMaker(sender: string): () => Buffer {
  const second = Math.floor(Date.now() / 1000);
  const spans = Array.from({ length: CONVERSATIONS_PER_BATCH }, () => conversation(sender, 'search', second * 1000));
  const template = JSON.stringify(spansExport(spans.flat()).body);
  const places = (pattern: RegExp): number[] => [...template.matchAll(pattern)].map(({ index }) => index);
  const [ids, clocks] = [places(/00000001(?=\\?"|,)/g), places(new RegExp(`(?<=Nano":")${second}`, 'g'))];
  return () => {
    const body = Buffer.from(template);
    const [id, now] = [(++batches).toString(16).padStart(8, '0'), String(Math.floor(Date.now() / 1000))];
    for (const at of ids) body.write(id, at);
    for (const at of clocks) body.write(now, at);
    return body;
  };
}

const agent = new Agent({ keepAlive: true });

function postBatch(url: string, body: Buffer): Promise<string> {
  return new Promise((resolve) => {
    const headers = { 'content-type': 'application/json' };
    request(`${url}/v1/traces`, { method: 'POST', headers, agent }, (reply) => {
      reply.resume();
      resolve(`${reply.statusCode}${reply.headers['retry-after'] ? ' with Retry-After' : ''}`);
    })
      .on('error', (error: NodeJS.ErrnoException) => resolve(error.code ?? error.message))
      .end(body);
  });
}

const statusOf = async (collector: Collector) => (await collector.get('/status')) as Status;

function memoryMb(collector: Collector, field: 'VmRSS' | 'VmHWM'): number {
  const status = readFileSync(`/proc/${collector.running.child.pid}/status`, 'utf8');
  return Math.round(Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) / 1024);
}

function spread(samples: number[]): string {
  const sorted = samples.toSorted((a, b) => a - b);
  const at = (share: number): number => Math.round(sorted[Math.ceil(share * sorted.length) - 1] ?? Number.NaN);
  return `median ${at(0.5)} ms, p95 ${at(0.95)} ms, longest ${at(1)} ms, of ${sorted.length}`;
}

async function timed(samples: number[], work: () => Promise<unknown>): Promise<void> {
  const startMs = performance.now();
  await work();
  samples.push(performance.now() - startMs);
}

/** Spans a second that are both stored and analysed, from a sender that lets no backlog build up. */
async function measureCapacity(): Promise<number> {
  const collector = await startCollector();
  try {
    const [next, startMs] = [batchMaker('steady'), Date.now()];
    for (;;) {
      const { spans, backlog } = await statusOf(collector);
      const tookMs = Date.now() - startMs;
      if (tookMs >= CAPACITY_SECONDS * 1000) return Math.round(((spans - backlog) / tookMs) * 1000);
      if (backlog > 10 * SPANS_PER_BATCH) await pause(20);
      else await Promise.all([1, 2, 3].map(() => postBatch(collector.url, next())));
    }
  } finally {
    await collector.stop();
  }
}

async function overload(collector: Collector, spansPerSecond: number): Promise<boolean> {
  const { url } = collector;
  const startMs = Date.now();
  const elapsed = (): number => (Date.now() - startMs) / 1000;
  const replies = new Map<string, number>();
  const [reads, quietSends, memory, backlogs]: [number[], number[], number[], number[]] = [[], [], [], []];
  let [failedReads, quietRefusals, offered] = [0, 0, 0];
  let isOver = false;
  async function every(periodMs: number, work: (round: number) => Promise<unknown>): Promise<void> {
    for (let round = 0; !isOver; round++) await Promise.all([work(round), pause(periodMs)]);
  }
  const countRefusals = (tries: number): void => {
    quietRefusals += tries - 1;
  };

  // The noisy senders heed no Retry-After, and open as many connections as it takes.
  const makers = NOISY.map(batchMaker);
  const posts: Promise<unknown>[] = [];
  const flood = async (): Promise<void> => {
    while (offered * SPANS_PER_BATCH < elapsed() * spansPerSecond) {
      const body = (makers[offered++ % makers.length] as () => Buffer)();
      posts.push(postBatch(url, body).then((reply) => replies.set(reply, (replies.get(reply) ?? 0) + 1)));
    }
  };
  const beat = (name: string, round: number) => deliver(url, heartbeatExport({ name }, round)).then(countRefusals);
  const talk = (name: string) => deliver(url, spansExport(conversation(name, 'maps', Date.now()))).then(countRefusals);
  const read = async (path: string): Promise<void> => {
    const reply = await fetch(url + path);
    await reply.arrayBuffer();
    if (!reply.ok) failedReads++;
  };
  const loops = Promise.all([
    every(10, flood),
    ...[...NOISY, ...QUIET].map((name) => every(2000, (round) => beat(name, round))),
    every(2000, async (round) => elapsed() < seconds / 4 && beat('mortal', round)),
    ...QUIET.map((name) => every(1000, () => timed(quietSends, () => talk(name)))),
    every(200, (round) => timed(reads, () => read(READS[round % READS.length] as string))),
    every(1000, async () => {
      memory.push(memoryMb(collector, 'VmRSS'));
      backlogs.push((await statusOf(collector)).backlog);
    }),
  ]);
  await pause(seconds * 1000);
  const deaths = await listOf<Finding>(collector, '/findings?kind=agent-down');
  const { spans } = await statusOf(collector);
  const peakMb = memoryMb(collector, 'VmHWM');
  isOver = true;
  await loops;
  await Promise.all(posts);
  const answers = [...replies];

  const quarter = Math.ceil(memory.length / 4);
  const byQuarter = [0, 1, 2, 3].map((index) => Math.max(...memory.slice(index * quarter, (index + 1) * quarter)));
  console.log(
    `Offered ${Math.round((offered * SPANS_PER_BATCH) / seconds)} spans/s, stored ${Math.round(spans / seconds)}`,
  );
  console.log(`Replies to the noisy: ${answers.map(([reply, count]) => `${count} × ${reply}`).join(', ')}`);
  console.log(`Memory: peak ${peakMb} MB; the most in each quarter ${byQuarter.join(', ')} MB`);
  console.log(`Backlog: at most ${Math.max(...backlogs)} records`);
  console.log(`Reads: ${spread(reads)}; ${failedReads} failed`);
  console.log(`Quiet senders: ${spread(quietSends)}; ${quietRefusals} of their requests or of all heartbeats refused`);
  console.log(`agent-down: ${deaths.map(({ agent, confidence }) => `${agent} (${confidence})`).join(', ') || 'none'}`);

  for (const next of makers) for (let batch = 0; batch < 20; batch++) void postBatch(url, next());
  await pause(300);
  const signalledMs = Date.now();
  await collector.running.stop('SIGTERM');
  console.log(
    `SIGTERM under load: exit code ${(await collector.running.exited).code} after ${Date.now() - signalledMs} ms`,
  );
  const isOrderly = answers.every(([reply]) => reply === '200' || reply.endsWith('Retry-After'));
  return isOrderly && failedReads === 0 && String(deaths.map(({ agent }) => agent)) === 'mortal';
}

const capacity = await measureCapacity();
console.log(`It can take ${capacity} spans/s`);
const collector = await startCollector();
try {
  process.exitCode = (await overload(collector, capacity * times)) ? 0 : 1;
} finally {
  await collector.stop();
  agent.destroy();
}
