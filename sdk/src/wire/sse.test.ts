import fc from 'fast-check';
import { expect, it } from 'vitest';
import { SseParser } from './sse.js';

const event = (data: string, type = 'message', truncated = false) => ({ type, data, truncated });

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
