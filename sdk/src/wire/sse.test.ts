import fc from 'fast-check';
import { expect, it } from 'vitest';
import { SseParser } from './sse.js';

const event = (data: string, type = 'message', truncated = false) => ({ type, data, truncated });

it('reads named and multi-line events, and skips comments, other fields and a byte order mark', () => {
  const stream =
    '\ufeffdata:a\ndata:  b\ndata\n\n: keep-alive\n\nid: 7\nretry: 1\nevent: error\ndata: c: d\n\ndata: e\n\n';
  expect(new SseParser().push(Buffer.from(stream))).toEqual([event('a\n b\n'), event('c: d', 'error'), event('e')]);
});

it('gives an event as soon as its blank line begins', () => {
  const parser = new SseParser();
  expect(parser.push('data: a\r\n\r')).toEqual([event('a')]);
  expect(parser.push('\ndata: b\r')).toEqual([]);
  expect(parser.push('\n')).toEqual([]);
  expect(parser.end()).toEqual([event('b')]);
  expect(parser.end()).toEqual([]);
});

it('gives the same events for any line ending, however the bytes are split', () => {
  const line = fc.string({ unit: fc.constantFrom('a', ' ', ':', 'é', '京', '😀'), minLength: 1 });
  const events = fc.array(fc.array(line, { minLength: 1, maxLength: 3 }));
  const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
  const property = fc.property(events, fc.constantFrom('\n', '\r\n', '\r'), sizes, (sent, end, chunkSizes) => {
    const bytes = Buffer.from(sent.map((lines) => lines.map((text) => `data: ${text}${end}`).join('') + end).join(''));
    const parser = new SseParser();
    const received = [];
    for (let at = 0, turn = 0; at < bytes.length; turn++) {
      const size = chunkSizes[turn % chunkSizes.length] ?? 1;
      received.push(...parser.push(bytes.subarray(at, at + size)));
      at += size;
    }
    expect(received).toEqual(sent.map((lines) => event(lines.join('\n'))));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it('cuts an event that is over the limit, in one line or in many, and goes on', () => {
  const parser = new SseParser(8);
  parser.push('data: ');
  for (let chunk = 0; chunk < 1000; chunk++) parser.push('x'.repeat(1000));
  expect(parser.push(`\n\n${'data: abc\n'.repeat(1000)}\ndata: 12345678\n\n`)).toEqual([
    event('xxxxxxxx', 'message', true),
    event('abc\nabc\n', 'message', true),
    event('12345678'),
  ]);
});
