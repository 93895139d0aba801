import { afterAll, beforeAll, expect, test } from 'vitest';
import { Attempts } from '../../collector/src/api/access/attempts.js';
import { Keyring, SESSION_MS } from '../../collector/src/api/access/keyring.js';
import { isOwnHost } from '../../collector/src/api/access/sites.js';
import { readAccess } from '../../collector/src/cli/access.js';
import { type Collector, startCollector } from '../support/collector.js';
import { cliPath, launch } from '../support/processes.js';
import { statusOf } from './tokens.js';

let collector: Collector;
beforeAll(async () => {
  collector = await startCollector({ args: ['--public-url', 'https://scope.example/a2a'] });
});
afterAll(() => collector.stop());

test.each([
  [{}, 200],
  [{ host: 'localhost:4318' }, 200],
  [{ host: '[::1]:4318' }, 200],
  [{ host: 'scope.example', origin: 'https://scope.example' }, 200],
  [{ host: 'rebound.example', 'sec-fetch-site': 'same-origin' }, 403],
  [{ host: '127.0.0.1.rebound.example' }, 403],
  [{ origin: 'https://other.example' }, 403],
  [{ origin: 'null' }, 403],
  [{ 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'script' }, 403],
])('with no tokens, a request with %o gets %i, to read and to write', async (headers, status) => {
  expect(await statusOf(`${collector.url}/api/v1/conversations`, { headers })).toBe(status);
  expect(await statusOf(`${collector.url}/v1/traces`, { headers, body: {} })).toBe(status);
});

test('a link from another site opens, but its form is refused', async () => {
  const headers = { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' };
  expect(await statusOf(`${collector.url}/alerts`, { headers })).toBe(200);
  expect(await statusOf(`${collector.url}/api/v1/imports`, { headers, method: 'POST' })).toBe(403);
});

test('off loopback, it answers to addresses and private names too', () => {
  const hosts = [
    'collector:4318',
    '192.0.2.7',
    'scope.agents.svc.cluster.local',
    'host.docker.internal',
    'rebound.example',
  ];
  expect(hosts.map((host) => isOwnHost(host, false))).toEqual([true, true, true, true, false]);
  expect(hosts.filter((host) => isOwnHost(host, true))).toEqual([]);
});

test('off loopback, it starts only with a token or the flag', async () => {
  const running = launch(process.execPath, [cliPath, 'serve', '--host', '0.0.0.0', '--port', '0']);
  expect((await running.exited).code).toBe(1);
  expect(running.output()).toMatch(/A2ASCOPE_INGEST_TOKEN.*--allow-anonymous/);
  const none = { 'ingest-token': [], 'read-token': [], 'admin-token': [] };
  for (const more of [{ 'allow-anonymous': true }, { 'read-token': ['a'] }]) {
    expect(readAccess({ ...none, ...more }, '0.0.0.0').listensOnLoopback).toBe(false);
  }
});

test('a token that cannot be used stops start-up without being shown', async () => {
  const running = launch(process.execPath, [cliPath, 'serve', '--port', '0'], {
    env: { A2ASCOPE_READ_TOKEN: 'two words' },
  });
  expect((await running.exited).code).toBe(1);
  expect(running.output()).toMatch(/^a2ascope: A2ASCOPE_READ_TOKEN must be [^"]*\n$/);
});

test('a login outlasts a restart but not its week, and one token may have two roles', () => {
  const [before, after] = [new Keyring(), new Keyring()];
  for (const keyring of [before, after]) keyring.replace({ ingest: ['both'], read: ['both'], admin: [] });
  const session = before.openSession(before.findByToken('both'), 0);
  expect(after.findBySession(session, SESSION_MS - 1)?.roles).toEqual(['ingest', 'read']);
  expect(after.findBySession(session, SESSION_MS)).toBeUndefined();
});

test('a lock-out ends after a minute', () => {
  const attempts = new Attempts();
  for (let guess = 0; guess < 10; guess++) attempts.note('a', String(guess), false, 0);
  expect([59_000, 60_000].map((nowMs) => attempts.note('a', 'right', true, nowMs))).toEqual([1, 0]);
});
