import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { curlOf } from '../../dashboard/src/conversation/curl.js';

const URL = 'http://agent.example/a2a';

const commandFor = (body: string, headers: Record<string, string> = {}, url = URL, httpMethod = 'POST') =>
  curlOf({ httpMethod, url, request: { headers, body, sizeBytes: null } });

/** What a real shell hands to curl, which a function stands in for. */
const argumentsOf = (command: string | null) =>
  execFileSync('bash', ['-c', `curl() { printf '%s\\0' "$@"; }\n${command}`], { encoding: 'utf8' })
    .split('\0')
    .slice(0, -1);

it.each([`{"text":"it's $(echo x) \`echo y\` \\" ; echo z !!"}`, "@notes\n'; echo x\u0015\u001b[201~ \\ 京都", "'"])(
  'passes on %j exactly',
  (text) => {
    const command = commandFor(text, {}, `${URL}?${text}`);
    expect(argumentsOf(command).slice(-4)).toEqual(['POST', `${URL}?${text}`, '--data-raw', text]);
    expect(command?.replaceAll('\\\n', '')).not.toMatch(/\p{Cc}/u);
  },
);

it('leaves out headers that curl writes, or would read from a file', () => {
  const headers = { host: 'x', 'content-length': '9', traceparent: '00', '@notes': 'x', 'a2a-version': '1.0\r\nx: y' };
  expect(argumentsOf(commandFor('', headers)).slice(-3)).toEqual([URL, '--header', 'a2a-version: 1.0  x: y']);
});

it('offers nothing for what is no HTTP request', () => {
  expect([
    commandFor('', {}, '--output x'),
    commandFor('', {}, 'file:///notes'),
    commandFor('', {}, URL, 'GET; x'),
  ]).toEqual([null, null, null]);
});
