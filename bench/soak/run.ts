/**
 * Runs a Node agent and a Python agent under steady traffic, against a collector with a short retention.
 * Exits 1 if a memory or a file is not flat, and 2 if the run proves nothing.
 */
import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Command, InvalidArgumentError } from 'commander';
import { cliPath, freePort, launch, type Running, repoRoot, tempDir } from '../../test/support/processes.js';
import { get } from '../support/api.js';
import { type Gauge, judgeFlatness } from './flatness.js';
import { converse } from './traffic.js';

const SAMPLE_MS = 5000;
const SAMPLES_A_LINE = 12;
const MB = 1e6;
/** On a busy machine, traffic waits and does not pile up. */
const MOST_AT_ONCE = 20;
const MOST_MISHAPS = 20;

const atLeast = (least: number) => (text: string) => {
  if (!(Number(text) >= least)) throw new InvalidArgumentError(`Give a number from ${least}.`);
  return Number(text);
};

const { minutes, rate, retention } = new Command('bench:soak')
  .option('--minutes <N>', 'how long to run', atLeast(1), 30)
  .option('--rate <N>', 'conversations a second', atLeast(0.1), 6)
  .option('--retention <duration>', "the collector's; with off, the run should fail", '1m')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<{ minutes: number; rate: number; retention: string }>();

const data = tempDir();
const processes: Running[] = [];
const output = async (command: string, ...args: string[]): Promise<string> =>
  (await promisify(execFile)(command, args, { cwd: repoRoot })).stdout.trim();

function start(command: string, args: string[], env: Record<string, string> = {}): Running {
  const running = launch(command, args, { env });
  processes.push(running);
  return running;
}

async function startAll() {
  const environment = await output(process.execPath, 'scripts/python.js', 'env', 'sdk/python/requirements/a2a-1.txt');
  const periods = ['--retention', retention, '--history-retention', '3m', '--abandon-after', '2m'];
  const collector = start(process.execPath, [cliPath, 'serve', '--port', '0', '--data', data.path, ...periods]);
  const [endpoint] = await collector.waitFor(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);
  const port = await freePort();
  const env = { A2ASCOPE_ENDPOINT: endpoint, BACK_PORT: String(port), BACK_URL: `http://127.0.0.1:${port}` };
  // Preloaded, so that the process which is measured is the agent and not a wrapper.
  const front = start(process.execPath, ['--import', 'a2ascope/register', 'bench/soak/front.mjs'], env);
  const [frontUrl] = await front.waitFor(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);
  const preload = 'import a2ascope.register, runpy; runpy.run_path("bench/soak/back.py", run_name="__main__")';
  const back = start(join(environment, 'bin/python'), ['-c', preload], { ...env, FRONT_URL: frontUrl });
  await back.waitFor(/Uvicorn running/);
  return { collector, front, back, endpoint, frontUrl };
}

const memoryOf = (name: string, { child }: Running): Gauge => ({
  name: `${name}, resident`,
  read: async () => 1024 * Number(await output('ps', '-o', 'rss=', '-p', String(child.pid))),
  noiseBytes: 4 * MB,
});

const sizeOf = (name: string, file: string, noiseBytes: number): Gauge => ({
  name,
  read: () => statSync(join(data.path, file)).size,
  noiseBytes,
});

const inMb = (bytes: number): string => (bytes / MB).toFixed(1);

async function soak(): Promise<boolean> {
  const { collector, front, back, endpoint, frontUrl } = await startAll();
  const gauges = [
    memoryOf('Collector', collector),
    memoryOf('Node agent', front),
    memoryOf('Python agent', back),
    sizeOf('Store file', 'a2ascope.db', 0.5 * MB),
    // It fills and is emptied in turn, so its median depends on when it is sampled.
    sizeOf('WAL', 'a2ascope.db-wal', 8 * MB),
  ];
  const samples = gauges.map((): number[] => []);
  console.log(`${minutes} min at ${rate} conversations a second, on ${cpus().length} x ${cpus()[0]?.model}`);
  console.log(`In MB: ${gauges.map(({ name }) => name).join('; ')}`);

  const playing = new Set<Promise<unknown>>();
  const mishaps: unknown[] = [];
  let played = 0;
  const traffic = setInterval(() => {
    if (playing.size >= MOST_AT_ONCE) return;
    const one = converse(frontUrl, played++)
      .catch((error) => mishaps.push(error))
      .finally(() => playing.delete(one));
    playing.add(one);
  }, 1000 / rate);
  try {
    const startMs = performance.now();
    for (let count = 1; count * SAMPLE_MS <= minutes * 60_000; count++) {
      await pause(Math.max(0, startMs + count * SAMPLE_MS - performance.now()));
      if (mishaps.length > MOST_MISHAPS) throw mishaps[0];
      const readings = await Promise.all(gauges.map(({ read }) => read()));
      for (const [index, bytes] of readings.entries()) samples[index]?.push(bytes);
      // As an open dashboard would.
      await get(`${endpoint}/api/v1/conversations?q=slow`);
      if (count % SAMPLES_A_LINE === 0) console.log(`${count / SAMPLES_A_LINE} min: ${readings.map(inMb).join(', ')}`);
    }
  } finally {
    clearInterval(traffic);
  }
  await Promise.all(playing);
  await pause(SAMPLE_MS);

  const { items } = await get<{ items: { caller: string | null; stats: { calls: number } }[] }>(
    `${endpoint}/api/v1/pairs`,
  );
  const callsBy = (name: string | null): number =>
    items.reduce((sum, { caller, stats }) => sum + (caller === name ? stats.calls : 0), 0);
  const { spans } = await get<{ spans: number }>(`${endpoint}/api/v1/status`);
  const counted = `${callsBy(null)} calls by users, ${callsBy('front')} by Node and ${callsBy('back')} by Python`;
  console.log(
    `\n${played} conversations, of which ${mishaps.length} went wrong. The figures hold ${counted}. ${spans} spans are still stored.\n`,
  );

  console.log('| In MB | Fourth fifth | Last fifth | Peak | Flat |\n|---|---|---|---|---|');
  const verdicts = gauges.map(({ name, noiseBytes }, index) => {
    const { before, last, peak, isFlat } = judgeFlatness(samples[index] as number[], noiseBytes);
    console.log(`| ${name} | ${[before, last, peak].map(inMb).join(' | ')} | ${isFlat ? 'yes' : 'NO'} |`);
    return isFlat;
  });
  if (played < minutes * 60 * rate * 0.8) throw new Error('The machine could not keep up the rate');
  if (callsBy('front') === 0 || callsBy('back') === 0) throw new Error('An agent was not observed');
  return verdicts.every(Boolean);
}

async function cleanUp(): Promise<void> {
  for (const running of processes.toReversed()) await running.stop();
  data.remove();
}

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => cleanUp().then(() => process.exit(2)));
try {
  process.exitCode = (await soak()) ? 0 : 1;
} catch (error) {
  console.error(error, ...processes.map((running) => `\n${running.output().slice(-2000)}`));
  process.exitCode = 2;
}
await cleanUp();
