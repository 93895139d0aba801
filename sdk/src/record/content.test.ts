import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { wireRecordings } from '../../../test/support/recordings.js';
import { decodeCard } from '../wire/card.js';
import { decodeErrorBody } from '../wire/errors.js';
import { decodeItem, decodeRequestMessage, describeItem } from '../wire/payload.js';
import { type ContentOptions, createContentFilter } from './content.js';

const record = (body: unknown, options?: ContentOptions) => JSON.parse(createContentFilter(options).payload(body));
const send = (...parts: unknown[]) => ({ message: { messageId: 'm', role: 'ROLE_USER', parts } });
const recordPart = (part: unknown, options?: ContentOptions) => record(send(part), options).message.parts[0];
const KEY = `sk-${'A1b2'.repeat(10)}`;

const bodies = wireRecordings()
  .flatMap(({ exchanges }) => exchanges)
  .flatMap(({ request, response }) => [
    request.body,
    response?.body,
    ...(response?.sse?.match(/(?<=^data: ).*/gm) ?? []).map((data) => JSON.parse(data)),
  ])
  .filter((body) => typeof body === 'object' && body !== null);
const payloads = bodies.filter((body) => !decodeCard(body));

describe('the recordings', () => {
  it('are kept byte for byte, but for file bytes and push tokens', () => {
    for (const body of payloads) {
      const sent = JSON.stringify(body);
      const recorded = createContentFilter().payload(body);
      expect(JSON.stringify(body)).toBe(sent);
      expect(recorded.replace(/,"a2ascope.size":\d+/g, '')).toBe(
        sent.replaceAll('fixture-token', '[redacted]').replace(/"(raw|bytes|fileWithBytes)":"[^"]*"/g, '"$1":""'),
      );
      expect(decodeItem(JSON.parse(recorded))).toEqual(decodeItem(body));
    }
  });

  it('keep their ids, states and error types with content off', () => {
    const outline = (body: unknown) => {
      const item = decodeItem(body);
      const message = decodeRequestMessage(body);
      const kinds = message?.parts.map((part) => part.kind);
      return [item?.kind, item && describeItem(item), message?.messageId, kinds, decodeErrorBody(body)?.type];
    };
    for (const body of payloads) expect(outline(record(body, { content: false }))).toEqual(outline(body));
  });

  it('keep their cards whole, even with content off', () => {
    const securitySchemes = {
      apiKey: { type: 'apiKey', name: 'X-API-Key' },
      oauth: { flows: { password: { scopes: {} } } },
    };
    const cards = bodies.filter((body) => decodeCard(body)).map((card) => ({ ...card, securitySchemes }));
    expect(cards.length).toBeGreaterThan(10);
    for (const card of cards) expect(JSON.parse(createContentFilter({ content: false }).card(card))).toEqual(card);
  });
});

describe('secrets', () => {
  it('leave no start behind, wherever the cut falls', () => {
    for (let limit = 0; limit < 120; limit++) {
      const { text } = recordPart({ text: `${KEY} `.repeat(400) }, { maxContentBytes: limit * 17 });
      expect(text).not.toContain('sk-');
    }
  });
});

describe('the size limit', () => {
  it('cuts text between characters, and marks the cut', () => {
    const text = fc.string({ unit: fc.constantFrom('a', 'é', '京', '😀'), maxLength: 40, size: 'max' });
    const property = fc.property(text, fc.nat(60), (sent, limit) => {
      const part = recordPart({ text: sent }, { maxContentBytes: limit });
      const size = Buffer.byteLength(sent);
      if (size <= limit) return void expect(part).toEqual({ text: sent });
      expect(part).toMatchObject({ 'a2ascope.omitted': 'cut', 'a2ascope.size': size });
      expect([...sent].slice(0, [...part.text].length).join('')).toBe(part.text);
      expect(limit - Buffer.byteLength(part.text)).toBeOneOf([0, 1, 2, 3]);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  const many = <T>(make: (index: number) => T) => Array.from({ length: 50_000 }, (_, index) => make(index));
  const wide = Object.fromEntries(many((index) => [`key${index}`, 'v']));
  const cyclic: Record<string, unknown> = {};
  Object.assign(cyclic, { task: cyclic, status: cyclic, result: cyclic, message: cyclic, metadata: cyclic });
  it.each(
    Object.entries({
      'many parts': { message: { parts: many(() => ({ text: '' })) } },
      'many keys': wide,
      'many keys in a part': send(wide),
      'many ids': { referenceTaskIds: many(String) },
      'long ids': { tasks: many(() => ({ id: 'i'.repeat(500) })) },
      'escaped text': { message: { parts: many(() => ({ text: '\u0001'.repeat(2000) })) } },
      'deep data': send({ data: JSON.parse(`${'['.repeat(50_000)}${']'.repeat(50_000)}`) }),
      'a cycle': cyclic,
    }),
  )('bounds a body with %s', (_, body) => {
    const recorded = createContentFilter({ maxContentBytes: 1000 }).payload(body);
    expect(Buffer.byteLength(recorded)).toBeLessThan(100_000);
    expect(recorded).toContain('"a2ascope.omitted":"cut"');
  });
});

describe('with content off', () => {
  const filter = createContentFilter({ content: false });

  it('nothing that was written survives, in a known field or an unknown one', () => {
    const said = 'PRIVATE';
    const free = { [said]: said, id: said, status: said };
    const parts = [
      said,
      { text: said, metadata: free },
      { data: free },
      { data: said },
      { raw: btoa(said), filename: said },
      { url: `https://files.example/${said}` },
      { kind: 'file', file: { name: said, uri: said, fileWithUri: said } },
      { type: 'form', form: free },
    ];
    const message = { messageId: 'm', parts, metadata: free, [said]: said };
    const artifacts = [{ name: said, description: said, parts }];
    const task = { id: 't', status: { state: 'failed', message }, history: [message], artifacts, metadata: free };
    const error = { code: -32602, message: said, data: [{ input: said, metadata: free }] };
    const odd = [
      { params: { message: said } },
      { result: said },
      { message: { content: said } },
      { status: `It is ${said}` },
    ];
    for (const body of [{ result: { task } }, { error }, ...odd, [task], said]) {
      for (const recorded of [filter.payload(body), filter.plain(body), filter.card(body)]) {
        expect(recorded).not.toMatch(new RegExp(`${said}|${btoa(said)}`));
        expect(recorded).toContain('"a2ascope.omitted":"hidden"');
      }
    }
  });
});

it('records any object as JSON, without changing it', () => {
  const key = fc.constantFrom('message', 'parts', 'text', 'data', 'file', 'raw', 'url', 'status', 'token', '__proto__');
  const property = fc.property(fc.object({ key, withBigInt: true, withDate: true }), fc.boolean(), (body, content) => {
    const before = fc.stringify(body);
    expect(record(body, { content, maxContentBytes: 20 })).toBeTypeOf('object');
    expect(fc.stringify(body)).toBe(before);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
