import fc from 'fast-check';
import { test } from 'vitest';

/** Set by `npm run fuzz`. */
const seconds = Number(process.env.FUZZ_SECONDS ?? 0);

/** A few runs from a fixed seed or, under `npm run fuzz`, as many as there is time for from a new one. */
export function fuzz<Input>(name: string, shortRuns: number, make: () => fc.IRawProperty<Input>): void {
  const settings = seconds
    ? { numRuns: Number.MAX_SAFE_INTEGER, plugins: [fc.interruptAfterTimeLimit(seconds * 1000)] }
    : { numRuns: shortRuns, seed: 1 };
  test(name, { timeout: 60_000 + seconds * 1000 }, async () => {
    const details = await fc.check(make(), settings);
    if (details.failed) throw new Error(fc.defaultReportMessage(details), { cause: details.errorInstance });
    if (seconds) console.log(`${details.numRuns} runs: ${name}`);
  });
}
