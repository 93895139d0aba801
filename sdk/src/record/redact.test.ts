import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { createRedactor } from './redact.js';

const { text, headers } = createRedactor();

describe('text', () => {
  it("loses every match of the user's patterns, whatever their flags", () => {
    const own = createRedactor([/acct-\d+/iy, /z*/]);
    expect(own.text('ACCT-1 and acct-22')).toBe('[redacted] and [redacted]');
  });

  it('comes out the same when redacted twice', () => {
    const piece = fc.constantFrom(
      'token',
      '=',
      ': ',
      '"',
      ' ',
      'abc123',
      '?',
      '&',
      'key',
      'https://',
      '@',
      'Bearer ',
      'password',
    );
    const property = fc.property(fc.string({ unit: piece, maxLength: 12 }), (input) => {
      expect(text(text(input))).toBe(text(input));
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

describe('an Authorization header', () => {
  const recorded = (value: string) => headers({ Authorization: value }).authorization;

  it('has a fingerprint that tells credentials apart, and means nothing in another process', async () => {
    expect(recorded('Bearer one')).toBe(recorded('Bearer one'));
    expect(recorded('Bearer one')).not.toBe(recorded('Bearer two'));
    vi.resetModules();
    const other = (await import('./redact.js')).createRedactor();
    expect(other.headers({ authorization: 'Bearer one' }).authorization).not.toBe(recorded('Bearer one'));
  });
});
