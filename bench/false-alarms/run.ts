/**
 * Plays healthy conversations against a real collector with its default settings, and counts the findings.
 * Exits 1 if there is any, and 2 if the run proves nothing. The conversations are model-labelled.
 */
import { cpus } from 'node:os';
import { setTimeout as pause } from 'node:timers/promises';
import { Command } from 'commander';
import { cliPath, launch, type Running, tempDir } from '../../test/support/processes.js';
import { get, listAll } from '../support/api.js';
import { wholeNumber } from '../support/options.js';
import { LARGEST_SKEW_MS, startFleet } from './fleet.js';
import { expectedState, KINDS, type Play, planConversations } from './mix.js';
import { seeded } from './random.js';
import { LONGEST_DELAY_MS, startModel, startRelay } from './servers.js';

const AT_ONCE = 50;
const PATIENCE_MS = 300_000;
const STATUSES = ['open', 'resolved', 'withdrawn'] as const;
const EXAMPLES_SHOWN = 3;

interface Finding {
  kind: string;
  status: string;
  confidence: string;
  summary: string;
}

const { conversations: count, seed } = new Command('bench:false-alarms')
  .option('--conversations <N>', 'how many to play', wholeNumber(1), 2000)
  .option('--seed <N>', 'decides their order and pace, the clock skews and the delays', wholeNumber(0), 1)
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<{ conversations: number; seed: number }>();

const data = tempDir();
const processes: Running[] = [];

function start(args: string[], env: Record<string, string> = {}): Running {
  const running = launch(process.execPath, args, { env });
  processes.push(running);
  return running;
}

/** Returns what went wrong. */
async function playAll(plays: Play[], play: (play: Play) => Promise<string>): Promise<string[]> {
  const mishaps: string[] = [];
  const queue = plays.values();
  const playOneByOne = async (): Promise<void> => {
    for (const next of queue) {
      const state = await Promise.race([play(next), pause(PATIENCE_MS, 'no answer', { ref: false })]);
      if (state !== expectedState(next)) mishaps.push(`${next.topic} (${next.kind}, SDK ${next.version}): ${state}`);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, playOneByOne));
  return mishaps;
}

async function untilJudged(api: string, quietMs: () => number): Promise<boolean> {
  for (const deadlineMs = Date.now() + PATIENCE_MS; Date.now() < deadlineMs; ) {
    await pause(1000);
    // An agent's next export may wait behind one that the relay holds.
    if (quietMs() < 3 * LONGEST_DELAY_MS) continue;
    const { backlog, judging } = await get<{ backlog: number; judging: number }>(`${api}/status`);
    if (backlog === 0 && judging === 0) return true;
  }
  return false;
}

function printFindings(findings: Finding[]): void {
  const tally = (some: Finding[]): string =>
    STATUSES.map((status) => `${some.filter((finding) => finding.status === status).length} ${status}`).join(', ');
  console.log(`Findings: ${findings.length} (${tally(findings)})`);
  for (const kind of new Set(findings.map((finding) => finding.kind))) {
    const ofKind = findings.filter((finding) => finding.kind === kind);
    console.log(`  ${kind}: ${tally(ofKind)}`);
    for (const { confidence, summary } of ofKind.slice(0, EXAMPLES_SHOWN)) console.log(`    ${confidence}: ${summary}`);
  }
}

async function measure(): Promise<number> {
  const collector = start([cliPath, 'serve', '--port', '0', '--data', data.path]);
  const [collectorUrl] = await collector.waitFor(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);
  const api = `${collectorUrl}/api/v1`;
  const relay = await startRelay(collectorUrl, seeded(seed, 'delays'));
  const model = await startModel();
  const setting = { relayUrl: relay.url, modelUrl: model.url, random: seeded(seed, 'skews'), start };
  const fleets = { '0.3': await startFleet('0.3', setting), '1.x': await startFleet('1.x', setting) };

  console.log(
    `${count} healthy conversations of ${Math.min(count, KINDS.length)} kinds, ${AT_ONCE} at once, seed ${seed}`,
  );
  console.log(`Clocks off by up to ${LARGEST_SKEW_MS / 1000} s, telemetry held for up to ${LONGEST_DELAY_MS / 1000} s`);
  console.log(`Node ${process.versions.node}, ${cpus().length} cores, ${cpus()[0]?.model}`);
  const startMs = Date.now();
  const mishaps = await playAll(planConversations(count, seeded(seed, 'mix')), (play) => fleets[play.version](play));
  console.log(`Played in ${Math.round((Date.now() - startMs) / 1000)} s`);
  if (!(await untilJudged(api, relay.quietMs))) mishaps.push('The collector did not finish judging');

  const stored = await listAll<{ status: string; callCount: number }>(`${api}/conversations?limit=1000`);
  const calls = stored.reduce((sum, { callCount }) => sum + callCount, 0);
  console.log(`Conversations stored: ${stored.length}, with ${calls} calls, from ${relay.requests()} exports`);
  if (stored.length !== count) mishaps.push(`${count} conversations were played, but ${stored.length} stored`);
  const unended = stored.filter(({ status }) => status !== 'completed' && status !== 'canceled');
  if (unended.length > 0)
    mishaps.push(
      `${unended.length} conversations are stored as ${[...new Set(unended.map(({ status }) => status))].join(' or ')}`,
    );

  const lists = STATUSES.map((status) => listAll<Finding>(`${api}/findings?limit=1000&grouped=false&status=${status}`));
  const findings = (await Promise.all(lists)).flat();
  printFindings(findings);
  for (const mishap of mishaps) console.error(mishap);
  return findings.length > 0 ? 1 : mishaps.length > 0 ? 2 : 0;
}

async function stop(exitCode: number): Promise<never> {
  await Promise.all(processes.map((running) => running.stop('SIGKILL')));
  data.remove();
  process.exit(exitCode);
}

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop(2));
await measure().then(stop, (error) => {
  console.error(error);
  return stop(2);
});
