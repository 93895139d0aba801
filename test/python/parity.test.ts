/** Gives both SDKs' pure parts the same generated inputs, so that what the Node SDK's tests prove holds for Python. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { hasPython, pythonEnvironment, REQUIREMENTS } from '../../scripts/python-environments.js';
import { snakeCase } from '../../sdk/src/wire/json.js';
import { Attr, EventName, Mark, MetricName, TELEMETRY_VERSION } from '../../sdk/src/wire/telemetry.js';
import { bodies, chunks, damaged, headers, line, method, options, prose, stray } from '../support/arbitraries.js';
import { repoRoot } from '../support/processes.js';
import { runSubject } from '../support/vector-subjects.js';

const sample = <T extends unknown[]>(count: number, ...parts: { [K in keyof T]: fc.Arbitrary<T[K]> }) =>
  fc.sample(fc.tuple(...parts), { seed: 1, numRuns: count });

const many = (make: (index: number) => unknown) => Array.from({ length: 5000 }, (_, index) => make(index));
const wide = Object.fromEntries(many((index) => [`key${index}`, 'v']));
const huge = [
  { message: { parts: many(() => ({ text: '' })) } },
  wide,
  { message: { parts: [wide] } },
  { referenceTaskIds: many(String) },
  { tasks: many(() => ({ id: 'i'.repeat(500) })) },
  { message: { parts: many(() => ({ text: '\u0001'.repeat(200) })) } },
  { message: { parts: [{ text: `sk-${'A1b2'.repeat(10)} `.repeat(400) }] } },
];

const INPUTS: [subject: string, what: string, () => unknown[][]][] = [
  ['redact-text', 'text that is nearly a secret', () => sample(10_000, prose)],
  ['content-payload', 'the recordings', () => bodies.flatMap((body) => [[body], [body, { content: false }]])],
  ['content-payload', 'damaged bodies', () => sample(1500, damaged, options)],
  ['content-payload', 'huge bodies', () => huge.map((body) => [body, { maxContentBytes: 1000 }])],
  ['content-card', 'damaged bodies', () => sample(500, damaged, options)],
  ['content-plain', 'any JSON', () => sample(1500, stray, options)],
  ['request', 'damaged bodies', () => sample(2000, line, damaged, headers, fc.subarray(['/', '/a']))],
  [
    'reply',
    'damaged bodies',
    () =>
      sample(
        2000,
        method,
        fc.constantFrom(200, 404),
        damaged.map((body) => JSON.stringify(body)),
      ),
  ],
  ['reply-confirms', 'damaged bodies', () => sample(1000, method, damaged)],
  ['sse', 'streams that are split anywhere', () => sample(2000, chunks, fc.integer({ min: 1, max: 12 }))],
];

describe.skipIf(!hasPython())('the Python SDK', () => {
  let runPython: (args: string[], input?: unknown) => unknown;
  beforeAll(async () => {
    const { python } = await pythonEnvironment(REQUIREMENTS[1]);
    runPython = (args, input) =>
      JSON.parse(execFileSync(python, args, { input: JSON.stringify(input), maxBuffer: 2 ** 30, encoding: 'utf8' }));
  }, 600_000);

  it.each(INPUTS)('agrees on %s, for %s', (subject, _, make) => {
    const inputs = make();
    const pairs = inputs.map((given) => [subject, given]);
    const results = runPython([join(repoRoot, 'sdk/python/tests/pure/subjects.py')], pairs);
    for (const [index, given] of inputs.entries()) {
      expect(results[index], JSON.stringify(given).slice(0, 3000)).toEqual(runSubject(subject, given));
    }
  });

  it.each(Object.entries({ Attr, EventName, MetricName, Mark }))(
    'has no name in %s that the Node SDK lacks',
    (group, nodeNames) => {
      const script = `import json; from a2ascope.wire.telemetry import ${group} as group, TELEMETRY_VERSION as version
print(json.dumps([version, {name: value for name, value in vars(group).items() if name[0] != "_"}]))`;
      const names = Object.entries(nodeNames).map(([name, value]) => [snakeCase(name), value]);
      const [version, own] = runPython(['-c', script]);
      expect(version).toBe(TELEMETRY_VERSION);
      expect(Object.fromEntries(names)).toMatchObject(own);
    },
  );
});
