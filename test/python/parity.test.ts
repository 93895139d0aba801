/** Gives both SDKs' pure parts the same generated inputs, so that what the Node SDK's tests prove holds for Python. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { hasPython, pythonEnvironment, REQUIREMENTS } from '../../scripts/python-environments.js';
import { snakeCase } from '../../sdk/src/wire/json.js';
import { Attr, EventName, Mark, MetricName, TELEMETRY_VERSION } from '../../sdk/src/wire/telemetry.js';
import { repoRoot } from '../support/processes.js';
import { wireRecordings } from '../support/recordings.js';
import { runSubject } from '../support/vector-subjects.js';

const oneOf = (words: string) => fc.constantFrom(...words.split(/\s+/));
const sample = <T extends unknown[]>(count: number, ...parts: { [K in keyof T]: fc.Arbitrary<T[K]> }) =>
  fc.sample(fc.tuple(...parts), { seed: 1, numRuns: count });

const secretPiece = fc.oneof(
  oneOf(`token password api_key pageToken Authorization cookie: Bearer Basic = : " ' \\ \\" \\n ? & # @ / , . - key code
    https:// sk- eyJ AKIA ghp_ abc123 512 true A1B2C3D4E5F6G7H8 a1b2c3d4e5f6g7h8i9j0 é 京 😀 hooks.slack.com/services/`),
  fc.constantFrom(' ', '\n', '\u3000', `-----BEGIN PRIVATE ${'KEY'}-----`, '-----END KEY-----'),
);
const prose = fc.string({ unit: secretPiece, maxLength: 14, size: 'max' });
const options = fc.record({ content: fc.boolean(), maxContentBytes: fc.nat(60) }, { requiredKeys: [] });

const bodies = wireRecordings()
  .flatMap(({ exchanges }) => exchanges)
  .flatMap(({ request, response }) => [
    request.body,
    response?.body,
    ...(response?.sse?.match(/(?<=^data: ).*/gm) ?? []).map((data) => JSON.parse(data)),
  ])
  .filter((body) => typeof body === 'object' && body !== null);

const key = oneOf(`id taskId task_id contextId sessionId messageId status state message task result params error code
  parts content text data file raw bytes url artifact artifacts history role kind type name final append index method
  jsonrpc configuration blocking metadata token tenant skills supportedInterfaces reason`);
const leaf = fc.oneof(
  fc.constantFrom('', true, false, 2, -32001, 0.5),
  oneOf('task text data agent working SendMessage tasks/get message/send aGk= data:,abc'),
  prose,
);
const stray = fc.anything({ key, values: [leaf], maxDepth: 2, maxKeys: 4 });

/** A recorded body in which some fields are gone, replaced or added. */
const damaged = fc
  .tuple(
    fc.constantFrom(...bodies),
    fc.array(fc.tuple(fc.nat(), fc.nat(), fc.option(key), fc.option(stray)), { maxLength: 4 }),
  )
  .map(([original, changes]) => {
    const holders = [];
    const body = JSON.parse(JSON.stringify(original), (_, value) => {
      if (typeof value === 'object' && value !== null && !Array.isArray(value)) holders.push(value);
      return value;
    });
    for (const [which, position, added, value] of changes) {
      const holder = holders[which % holders.length];
      const names = Object.keys(holder);
      holder[added ?? names[position % names.length] ?? 'id'] = value ?? undefined;
    }
    return JSON.parse(JSON.stringify(body));
  });

const method = oneOf('SendMessage GetTask ListTasks GetAgentCard PushNotification');
const line = fc
  .tuple(
    oneOf('GET POST POST'),
    fc.string({ unit: oneOf('/a /v1 /tasks /t%2F /message:send :cancel /card /'), maxLength: 3 }),
  )
  .map((words) => words.join(' '));
const headers = fc.record(
  { 'a2a-version': oneOf('1.0 0.3'), 'x-a2a-notification-token': oneOf('t') },
  { requiredKeys: [] },
);

/** A stream, in chunks that end anywhere. */
const chunks = fc
  .tuple(
    fc.string({
      unit: fc.constantFrom('data:', 'data: ', 'event: ', 'a', 'é', '京', ':', '\n', '\n\n', '\r', '\r\n'),
      maxLength: 20,
      size: 'max',
    }),
    fc.integer({ min: 1, max: 9 }),
  )
  .map(([text, size]) => {
    const bytes = [...Buffer.from(text)];
    return Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) => bytes.slice(n * size, (n + 1) * size));
  });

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
