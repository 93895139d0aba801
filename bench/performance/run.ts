/**
 * Measures the collector beside its peers and a bare baseline, and prints Markdown. docs/performance.md has the method.
 * Exits 1 if a system failed, lost spans or raised a finding. A missed target is only printed.
 */
import { accessSync, constants, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg, tmpdir, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { hasClickHouse } from '../../test/support/clickhouse.js';
import { NOT_RUN, printTable, rounded } from '../support/figures.js';
import { wholeNumber } from '../support/options.js';
import { measureGrowth } from './growth.js';
import { measureIngest } from './ingest.js';
import { type Plan, SYSTEM_NAMES, type SystemKey } from './plan.js';
import { stopwatch } from './session.js';
import { measureSizing } from './sizing.js';
import { a2ascope, a2ascopeOnClickHouse } from './systems/a2ascope.js';
import { baseline } from './systems/baseline.js';
import { jaeger } from './systems/jaeger.js';
import { phoenix } from './systems/phoenix.js';
import type { System } from './systems/system.js';
import { type TrafficOptions, traffic } from './traffic.js';
import { writeRequests } from './traffic-file.js';

const PARTS = ['ingest', 'sizing', 'growth'] as const;
const SYSTEM_KEYS = Object.keys(SYSTEM_NAMES) as SystemKey[];

/** What arrives while the larger store is queried. */
const MOST_SPARE_SPANS = 80_000;

const someOf = (choices: readonly string[]) => (text: string) => {
  const chosen = text.split(',');
  if (chosen.every((one) => choices.includes(one))) return chosen;
  throw new InvalidArgumentError(`Give some of ${choices.join(',')}.`);
};

function program(text: string): string {
  const path = resolve(process.env.INIT_CWD ?? '.', text);
  try {
    accessSync(path, constants.X_OK);
    return path;
  } catch {
    throw new InvalidArgumentError('Give the path of a program.');
  }
}

const peer = (name: string, what: string) =>
  new Option(`--${name} <PATH>`, what).env(`A2ASCOPE_BENCH_${name.toUpperCase()}`).argParser(program);

const command = new Command('bench')
  .option('--only <PARTS>', 'which parts to run', someOf(PARTS), [...PARTS])
  .option('--systems <NAMES>', 'which systems to run', someOf(SYSTEM_KEYS), SYSTEM_KEYS)
  .addOption(peer('jaeger', 'the Jaeger v2 binary'))
  .addOption(peer('phoenix', "Arize Phoenix's `phoenix` command"))
  .option('--rounds <N>', 'rounds of ingest and of sizing', wholeNumber(1), 3)
  .option('--round-spans <N>', 'spans in a round of ingest; one of sizing has half', wholeNumber(1000), 30_000)
  .option('--spans <N>', 'spans in the larger store; the smaller has a tenth', wholeNumber(10_000), 1_000_000)
  .option('--budget <SECONDS>', 'after this, a peer or ClickHouse is queried at the size it has', wholeNumber(1), 12)
  .option('--seed <N>', 'decides the traffic', wholeNumber(0), 1)
  .parse();
const options = command.opts<{
  only: string[];
  systems: SystemKey[];
  jaeger?: string;
  phoenix?: string;
  rounds: number;
  roundSpans: number;
  spans: number;
  budget: number;
  seed: number;
}>();
if (!existsSync('/proc/self/stat')) command.error('This benchmark reads /proc, so it needs Linux.');

/** Stores and traffic all go here, so that an interrupted run leaves no gigabytes behind. */
const scratch = mkdtempSync(join(tmpdir(), 'a2ascope-bench-'));
process.env.TMPDIR = scratch;
process.once('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

/** The system, or why it cannot be run. */
function find(key: SystemKey): System | string {
  if (!options.systems.includes(key)) return 'left out by --systems';
  if (key === 'jaeger') return options.jaeger ? jaeger(options.jaeger) : 'name its program with --jaeger';
  if (key === 'phoenix') return options.phoenix ? phoenix(options.phoenix) : 'name its program with --phoenix';
  if (key === 'clickhouse') return hasClickHouse() ? a2ascopeOnClickHouse : 'clickhouse-server is not installed';
  return { a2ascope, baseline }[key];
}

const found = SYSTEM_KEYS.map((key) => [key, find(key)] as const);
const elapsed = stopwatch();
const load = loadavg()[0] as number;
const say = (step: string) => console.error(`${Math.round(elapsed())} s: ${step}`);

const plan: Plan = {
  ...options,
  systems: new Map(found.flatMap(([key, system]) => (typeof system === 'string' ? [] : [[key, system]]))),
  budgetSeconds: options.budget,
  async attempt(step, run) {
    say(step);
    return run().catch((error) => void plan.fail(`${step}: ${error.message} ${error.cause ?? ''}`));
  },
  fail(reason) {
    console.log(`**Failed.** ${reason}\n`);
    process.exitCode = 1;
  },
};

function prepare(shape: TrafficOptions): string {
  say(`making ${shape.spans} spans`);
  const file = join(scratch, 'requests');
  writeRequests(file, traffic({ ...shape, seed: options.seed }));
  return file;
}

const { only, roundSpans, spans } = options;
if (only.includes('ingest')) await measureIngest(plan, prepare({ spans: roundSpans }));
if (only.includes('sizing')) await measureSizing(plan, prepare({ spans: Math.ceil(roundSpans / 2), mix: 'sdk' }));
if (only.includes('growth')) await measureGrowth(plan, prepare({ spans: spans + Math.min(spans, MOST_SPARE_SPANS) }));

console.log('### This run\n');
const versions = found.map(async ([key, system]) => [
  SYSTEM_NAMES[key],
  typeof system === 'string' ? `${NOT_RUN}: ${system}` : await system.version(),
]);
printTable(
  ['System', 'Version'],
  (await Promise.all(versions)).filter(([, version]) => version),
);
console.log(
  `${cpus().length} cores of ${cpus()[0]?.model.trim()}, ${rounded(totalmem() / 2 ** 30)} GiB, Node ${process.versions.node}. ` +
    `The load average was ${rounded(load)} at the start. Seed ${options.seed}; ${rounded(elapsed() / 60)} minutes.`,
);
