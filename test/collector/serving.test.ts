import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { launchBrowser } from '../support/browser.js';
import { type Collector, startCollector } from '../support/collector.js';
import { post, spansExport } from '../support/otlp-json.js';
import { tempDir } from '../support/processes.js';
import { call } from '../support/telemetry.js';
import { chat, inside } from './host-spans.js';

const PREFIX = '/tools/scope';
const sent = call({ from: { name: 'user' }, to: { name: 'maps' }, at: 0, text: 'Where is the mill?' });
const scratch = tempDir();
let collector: Collector;
let browser: Browser;

beforeAll(async () => {
  const configuration = join(scratch.path, 'a2ascope.yaml');
  writeFileSync(configuration, 'prices:\n  - { model: our-*, input: 0.5, output: 0 }\n');
  [collector, browser] = await Promise.all([startCollector({ args: ['--config', configuration] }), launchBrowser()]);
  await post(collector.url, spansExport([...sent.spans, inside(sent.server, chat('our-own', 1e6, 10))]));
  await collector.caughtUp();
});
afterAll(async () => {
  await Promise.all([collector?.stop(), browser?.close()]);
  scratch.remove();
});

/** Strips the prefix, and notes each request that falls outside it. */
async function startProxy(added: Record<string, string>) {
  const strays: string[] = [];
  const server = createServer((incoming, outgoing) => {
    if (!incoming.url.startsWith(PREFIX)) {
      strays.push(incoming.url);
      return void outgoing.writeHead(404).end();
    }
    const path = incoming.url.slice(PREFIX.length) || '/';
    const options = { path, method: incoming.method, headers: { ...incoming.headers, ...added } };
    const upstream = request(collector.url, options, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    outgoing.on('close', () => upstream.destroy());
    incoming.pipe(upstream.on('error', () => outgoing.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${PREFIX}`, strays };
}

test.each([
  ['says nothing of it', {}, '/'],
  ['names it', { 'x-forwarded-prefix': PREFIX }, ''],
])('the dashboard works under the prefix of a proxy that %s', async (_, headers, home) => {
  const proxy = await startProxy(headers);
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  const failures: string[] = [];
  page.on('pageerror', (error) => failures.push(error.message));
  page.on('response', (response) => response.status() >= 400 && failures.push(response.url()));
  const opened = page.getByText('Where is the mill?').first();

  await page.goto(`${proxy.url}/conversations/${sent.client.traceId}`);
  await opened.waitFor();
  await page.locator(`a[href^="${PREFIX}/agents"]`).first().click();
  await page.waitForURL(`${proxy.url}/agents**`);
  await page.goto(proxy.url + home);
  await page.locator(`a[href^="${PREFIX}/traces"]`).first().click();
  await page.locator(`a[href^="${PREFIX}/traces/${sent.client.traceId}"]`).first().click();
  await page.waitForURL(`${proxy.url}/traces/${sent.client.traceId}**`);
  expect([...proxy.strays, ...failures]).toEqual([]);
});

test.each(['//elsewhere.invalid', '/"><b>', '/$&'])('the prefix %s is ignored', async (prefix) => {
  const page = await fetch(`${collector.url}/agents/a%2Fb?next=/x/y`, { headers: { 'x-forwarded-prefix': prefix } });
  expect(await page.text()).toContain('<base href="../"');
});

test('the page is always checked, and its files are compressed and kept', async () => {
  const page = await fetch(collector.url);
  expect(page.headers.get('cache-control')).toBe('no-cache');
  const script = new URL(/src="([^"]+\.js)"/.exec(await page.text())[1], collector.url);
  const texts = new Set<string>();
  for (const encoding of ['br', 'gzip', 'identity']) {
    const reply = await fetch(script, { headers: { 'accept-encoding': encoding } });
    expect(reply.headers.get('content-encoding') ?? 'identity').toBe(encoding);
    expect(Object.fromEntries(reply.headers)).toMatchObject({
      'content-type': expect.stringContaining('javascript'),
      'cache-control': 'public, max-age=31536000, immutable',
      vary: 'accept-encoding',
    });
    texts.add(await reply.text());
  }
  expect(texts.size).toBe(1);
  expect((await fetch(`${collector.url}/icon.svg`)).headers.get('cache-control')).toBe('no-cache');
  const missing = await fetch(`${collector.url}/assets/gone.js`);
  expect([missing.status, missing.headers.get('cache-control')]).toEqual([404, null]);
});

test("the configuration's prices reach the API", async () => {
  expect((await collector.get('/conversations')).items).toMatchObject([{ usage: { costUsd: 0.5, unpricedTokens: 0 } }]);
});
