// Usage: npm run bench:redaction [-- COUNT]    Searches for text on which either SDK's redaction is slower than linear.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { createRedactor } from '../../sdk/src/record/redact.js';
import { repoRoot } from '../../test/support/processes.js';

/** A lead, and a piece that is repeated after it. */
type Shape = [lead: string, piece: string];

const [SMALL, LARGE] = [2 ** 13, 2 ** 17];
/** For 16 times the text, linear is 16 and quadratic 256. */
const MAX_GROWTH = 64;
/** The slowest of the search are timed again, on 16 times as much. */
const FINALISTS = 15;

const WORDS = `token password api_key Authorization cookie: Bearer Basic = : " ' \\ \\" \\n ? & # ; @ / . - _ a A 1 é
  :// sk- sk_live_ eyJ eyJaaaaaaaaa AKIA AIza ya29. ghp_ xoxb- hooks.slack.com/services/ -----BEGIN -----END KEY-----`;
const unit = fc.constantFrom(...WORDS.split(/\s+/), ' ', '\n', `-----BEGIN PRIVATE ${'KEY'}-----`);
const generated = fc.tuple(fc.string({ unit, maxLength: 3 }), fc.string({ unit, minLength: 1, maxLength: 4 }));
const vectors = JSON.parse(readFileSync(join(repoRoot, 'test/fixtures/vectors/redact-megabyte.json'), 'utf8'));
const shapes: Shape[] = [
  ...vectors.cases.map(({ given }: { given: string[] }) => ['', ...given]),
  ...fc.sample(generated, Number(process.argv[2] ?? 10_000)),
];

const { text: redact } = createRedactor();

/** The CPU time of each, in milliseconds. */
const TIMERS: Record<string, (shapes: Shape[], length: number) => number[]> = {
  Node: (some, length) =>
    some.map(([lead, piece]) => {
      const text = lead + piece.repeat(length / piece.length);
      const before = process.cpuUsage();
      redact(text);
      const { user, system } = process.cpuUsage(before);
      return (user + system) / 1000;
    }),
  Python(some, length) {
    const env = { ...process.env, PYTHONPATH: join(repoRoot, 'sdk/python/src') };
    const options = { env, input: JSON.stringify([some, length]), encoding: 'utf8', maxBuffer: 2 ** 30 } as const;
    return JSON.parse(
      execFileSync(process.env.PYTHON ?? 'python3', [join(repoRoot, 'bench/redaction/timer.py')], options),
    );
  },
};

console.log('| SDK | Texts tried | Slowest, for each MiB | Most growth for 16 times the text |\n|---|---|---|---|');
for (const [name, time] of Object.entries(TIMERS)) {
  const bestOf3 = (some: Shape[], length: number): number[] => {
    const rounds = [0, 1, 2].map(() => time(some, length));
    return some.map((_, index) => Math.min(...rounds.map((round) => round[index] as number)));
  };
  const slowest = (some: Shape[], times: number[], count: number): Shape[] =>
    some
      .map((shape, index) => ({ shape, ms: times[index] as number }))
      .sort((a, b) => b.ms - a.ms)
      .slice(0, count)
      .map(({ shape }) => shape);
  const suspects = slowest(shapes, time(shapes, SMALL), 10 * FINALISTS);
  const finalists = slowest(suspects, bestOf3(suspects, SMALL), FINALISTS);
  const [small, large] = [bestOf3(finalists, SMALL), bestOf3(finalists, LARGE)];
  const growths = large.map((ms, index) => ms / (small[index] as number));
  const perMiB = (Math.max(...large) * 2 ** 20) / LARGE;
  console.log(`| ${name} | ${shapes.length} | ${perMiB.toFixed(0)} ms | ${Math.max(...growths).toFixed(0)} times |`);
  for (const shape of finalists.filter((_, index) => (growths[index] as number) > MAX_GROWTH)) {
    console.error(`${name} is slower than linear on ${JSON.stringify(shape)}`);
    process.exitCode = 1;
  }
}
