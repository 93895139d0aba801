import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bodies, damage, damaged, key, prose } from '../../../test/support/arbitraries.js';
import { isObject } from '../wire/json.js';
import { createAsSentTest, smallJson } from './as-sent.js';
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
  const texts = bodies.map((body) => JSON.stringify(body));
  expect(texts.filter(createAsSentTest(rules)).length).toBeGreaterThan(bodies.length / 2);
  expect(texts.filter(createAsSentTest({ ...rules, content: false }))).toEqual([]);
});

test.each([
  ['a secret under a key that comes again', '{"note":"password=hunter2","note":"fine"}'],
  ['a secret behind an escape', '{"note":"password\\t=hunter2"}'],
  ['a secret spelled with escapes', '{"note":"p\\u0061ssword=hunter2"}'],
  ['a secret after a text that ends in a backslash', '{"path":"C:\\\\","password":"hunter2"}'],
  ["a secret's name spelled with escapes", '{"p\\u0061ssword":"hunter2"}'],
  ["a secret's name apart from its colon", '{"password" :"hunter2"}'],
  ['a number that would be spelled otherwise', '{"score":1.0}'],
  ['a number with an exponent', '{"score":1e3}'],
  ['a byte order mark', '\ufeff{"note":"fine"}'],
])('does not pass %s', (_, json) => {
  expect(createAsSentTest(rulesFor(32_768))(json)).toBe(false);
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
      const json = smallJson(payload, Number.POSITIVE_INFINITY);
      if (!isObject(payload) || !json || !createAsSentTest(rules)(json)) return;
      passed++;
      expect(json).toBe(JSON.stringify(copyPayload(payload, rules)));
    }),
    { numRuns: 3000 },
  );
  expect(passed).toBeGreaterThan(50);
});
