import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { createRedactor, isSecretField } from './redact.js';

const { text, url, headers } = createRedactor();
// Put together here, so that secret scanners do not flag this file.
const filler = (length: number) => 'A1b2'.repeat(length).slice(0, length);

describe('text', () => {
  it.each([
    `sk-${filler(40)}`,
    `sk-ant-api03-${filler(60)}`,
    `sk_live_${filler(24)}`,
    `ghp_${filler(36)}`,
    `github_pat_${filler(60)}`,
    `xoxb-${filler(30)}`,
    `AKIA${filler(16).toUpperCase()}`,
    `AIza${filler(35)}`,
    `eyJ${filler(20)}.eyJ${filler(30)}.${filler(40)}`,
    `-----BEGIN RSA PRIVATE ${'KEY'}-----\n${filler(64)}\n-----END RSA PRIVATE KEY-----`,
  ])('loses the key %s', (key) => {
    expect(text(`Use ${key}, then ${key}`)).toBe('Use [redacted], then [redacted]');
    expect(text(`鍵は${key}です`)).toBe('鍵は[redacted]です');
    expect(text(`{"log":"line\\n${key}"}`)).toBe('{"log":"line\\n[redacted]"}');
  });

  it.each([
    ['curl -H "Authorization: Basic dXNlcjpwYXNz" x', 'curl -H "Authorization: Basic [redacted]" x'],
    ['sent Bearer abc123def456ghi to it', 'sent Bearer [redacted] to it'],
    ['Cookie: sid=abc; theme=dark\nHost: x', 'Cookie: [redacted]\nHost: x'],
    ['DB_PASSWORD=hunter2 npm start', 'DB_PASSWORD=[redacted] npm start'],
    ['my password: swordfish, thanks', 'my password: [redacted], thanks'],
    ['{"token":"a \\" b","url":"x"', '{"token":"[redacted]","url":"x"'],
    ['"{\\"api_key\\": \\"abc\\", \\"n\\": 1}"', '"{\\"api_key\\": \\"[redacted]\\", \\"n\\": 1}"'],
    ['{"credentials":"cut sho', '{"credentials":"[redacted]'],
    ['at postgres://app:p@ss@db.example/main now', 'at postgres://[redacted]@db.example/main now'],
  ])('%s becomes %s', (input, expected) => {
    expect(text(input)).toBe(expected);
  });

  it.each([
    'task-7f3c2a10-9c33-533d-7d73-4d49b3294d4a',
    'The secret: patience. Basic understanding is enough.',
    'The Bearer responsibilities are listed.',
    'Authorization: required for this skill',
    'max_tokens=512, input_tokens: 1200, token: 512',
    '{"pageToken":"CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA"}',
    'sk-learn-is-a-library-for-machine-learning',
    'Write to ada@example.com or see https://example.com/@ada?country=FR&code=FR',
    'cookie: chocolate chip',
  ])('%s is left alone', (input) => {
    expect(text(input)).toBe(input);
  });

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

  // A pattern that is quadratic would not finish these.
  it.each(['a', ' ', 'eyJ', 'eyJaaaaaaaaa.', '://', '://a', '?a', 'token ', 'token:', 'Bearer ', 'sk-', '-----BEGIN '])(
    'may be a megabyte of %j',
    (unit) => {
      expect(text(unit.repeat(2 ** 20 / unit.length)).length).toBeGreaterThan(0);
    },
  );
});

it('removes user names, passwords and keys from a URL, and keeps the rest', () => {
  expect(url('https://u:p@agent.example/a?api_key=1&pageToken=2&key=3&X-Amz-Signature=4&q=5#access_token=6')).toBe(
    'https://[redacted]@agent.example/a?api_key=[redacted]&pageToken=2&key=[redacted]&X-Amz-Signature=[redacted]&q=5#access_token=[redacted]',
  );
});

it('removes the values of secret headers, and secrets within others', () => {
  const secret = ['proxy-authorization', 'cookie', 'set-cookie', 'x-api-key', 'x-a2a-notification-token'];
  expect(headers(Object.fromEntries(secret.map((name) => [name, 'abc'])))).toEqual(
    Object.fromEntries(secret.map((name) => [name.toLowerCase(), '[redacted]'])),
  );
  const harmless = {
    'www-authenticate': 'Bearer realm="a2a"',
    'x-ratelimit-remaining-tokens': '9',
    'idempotency-key': 'k',
  };
  expect(headers({ ...harmless, referer: '/?token=abc', accept: ['a', 'b'], gone: undefined })).toEqual({
    ...harmless,
    referer: '/?token=[redacted]',
    accept: 'a, b',
  });
});

describe('an Authorization header', () => {
  const recorded = (value: string) => headers({ Authorization: value }).authorization;
  const jwt = (claims: object) => `eyJ${filler(12)}.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.c2ln`;

  it.each([
    ['Basic dXNlcjpwYXNz', 'Basic [redacted]'],
    [`Bearer ${jwt({ sub: 'ada', exp: 1767225600 })}`, 'Bearer [redacted] exp=1767225600'],
    [`Bearer ${jwt({ exp: 'hunter2' })}`, 'Bearer [redacted]'],
    ['Bearer eyJa.not-json.c2ln', 'Bearer [redacted]'],
    ['open sesame', '[redacted]'],
  ])('%s keeps only %s and a fingerprint', (value, kept) => {
    expect(recorded(value)?.split(' fingerprint=')).toEqual([kept, expect.stringMatching(/^[\da-f]{8}$/)]);
  });

  it('has a fingerprint that tells credentials apart, and means nothing in another process', async () => {
    expect(recorded('Bearer one')).toBe(recorded('Bearer one'));
    expect(recorded('Bearer one')).not.toBe(recorded('Bearer two'));
    vi.resetModules();
    const other = (await import('./redact.js')).createRedactor();
    expect(other.headers({ authorization: 'Bearer one' }).authorization).not.toBe(recorded('Bearer one'));
  });
});

it('tells secret fields from counts, flags and cursors', () => {
  const fields = {
    accessToken: 'a',
    client_secret: 'a',
    password: 1234,
    token: 7,
    totalTokens: 9,
    nextPageToken: 'a',
    hasPassword: true,
    key: 'a',
    author: 'a',
  };
  const secret = Object.entries(fields).filter(([name, value]) => isSecretField(name, value));
  expect(secret.map(([name]) => name)).toEqual(['accessToken', 'client_secret', 'password']);
});
