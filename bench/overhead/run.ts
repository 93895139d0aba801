/**
 * What each SDK and the proxy add to an agent, beside what stock OpenTelemetry adds.
 * Exits 1 if a target is missed, and 2 if the run proves nothing.
 */
import { cpus, loadavg } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { isMet, type Row, render } from './figures.js';
import { startSink, stopAll } from './fleet.js';
import { type Effort, measureCalls, measureChunks, measureProxy, measureStartUp } from './parts.js';
import { PROXY, prepareNode, preparePython, type Setup } from './setups.js';
import { CHUNKS } from './traffic.js';

const LANGUAGES = { node: prepareNode, python: preparePython };
const PARTS = { calls: measureCalls, 'start-up': measureStartUp, chunks: measureChunks };

function positive(text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text)))) throw new InvalidArgumentError('Give a number above 0.');
  return Number(text);
}
const someOf = (flags: string, description: string, choices: string[]) =>
  new Option(flags, description).choices(choices).default(choices);

const { sdk, part, ...effort } = new Command('bench:overhead')
  .addOption(someOf('--sdk <names...>', 'what to measure', [...Object.keys(LANGUAGES), 'proxy']))
  .addOption(someOf('--part <names...>', 'which figures; the proxy has only chunks', Object.keys(PARTS)))
  .option('--rounds <N>', 'how many turns each setup takes', (text) => Math.ceil(positive(text)), 7)
  .option('--share <N>', 'scales the number of conversations in a turn', positive, 1)
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<{ sdk: string[]; part: string[] } & Effort>();

function report(title: string, setups: Setup[], rows: Row[]): void {
  console.log(`${render(title, setups, rows)}\n`);
  if (!rows.every(isMet)) process.exitCode = 1;
}

async function main(): Promise<void> {
  if (process.platform !== 'linux')
    throw new Error('This benchmark reads CPU and memory from /proc, so it needs Linux.');
  console.log(
    `${cpus().length} cores of ${cpus()[0]?.model}, with a load of ${loadavg()[0]?.toFixed(1)} at the start.`,
  );
  console.log(`Medians of ${effort.rounds} rounds (least to greatest). Beside Bare is what each setup adds to it.`);
  console.log(`A send or a stream crosses two agents, and its figures are for both. A stream has ${CHUNKS} chunks.\n`);
  await startSink();
  for (const [name, prepare] of Object.entries(LANGUAGES)) {
    if (!sdk.includes(name)) continue;
    const language = prepare();
    const rows: Row[] = [];
    for (const [partName, measure] of Object.entries(PARTS)) {
      if (part.includes(partName)) rows.push(...(await measure(language, effort)));
    }
    console.log(`${language.versions}:\n`);
    report(language.name, language.setups, rows);
  }
  if (sdk.includes('proxy') && part.includes('chunks')) {
    const node = prepareNode();
    report('Before a Node agent', [node.bare, PROXY], await measureProxy(node, effort));
  }
}

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stopAll().then(() => process.exit(2)));
await main().catch((error) => {
  console.error(error.message);
  process.exitCode = 2;
});
await stopAll();
process.exit();
