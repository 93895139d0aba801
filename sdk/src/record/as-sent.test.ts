import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bodies, damage, damaged, key, prose } from '../../../test/support/arbitraries.js';
import { isObject } from '../wire/json.js';
import { createAsSentTest } from './as-sent.js';
import { copyPayload } from './payload-copy.js';
import { createRedactor } from './redact.js';

const rulesFor = (maxPartBytes: number, patterns: RegExp[] = []) => ({
  content: true,
  maxPartBytes,
  maxBodyBytes: 8 * maxPartBytes,
  redactor: createRedactor(patterns),
});

test('passes most recorded payloads, and none with content off', () => {
  const rules = rulesFor(32_768);
  expect(bodies.filter(createAsSentTest(rules)).length).toBeGreaterThan(bodies.length / 2);
  expect(bodies.filter(createAsSentTest({ ...rules, content: false }))).toEqual([]);
});

test('passes only what a copy would leave unchanged', () => {
  const long = fc.tuple(fc.constantFrom('a', '語', '\0'), fc.nat(3000)).map(([letter, count]) => letter.repeat(count));
  const notJson = fc
    .constantFrom<unknown>(undefined, null, 1n, new Date(0), Object('boxed'), [undefined], Buffer.from('a'), () => {})
    .chain((value) => fc.constantFrom({ metadata: { value } }, { parts: [{ text: value }] }, { id: value }));
  const payloads = fc.oneof(damaged, damage(bodies, key, fc.oneof(prose, long)), notJson);
  let passed = 0;
  fc.assert(
    fc.property(payloads, fc.nat(8000), fc.subarray([/text/, /\d{3}/]), (payload, maxPartBytes, patterns) => {
      const rules = rulesFor(maxPartBytes, patterns);
      if (!isObject(payload) || !createAsSentTest(rules)(payload)) return;
      passed++;
      expect(JSON.stringify(payload)).toBe(JSON.stringify(copyPayload(payload, rules)));
    }),
    { numRuns: 3000 },
  );
  expect(passed).toBeGreaterThan(50);
});
