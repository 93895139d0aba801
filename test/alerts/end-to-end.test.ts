import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openStage, PATIENCE } from '../scenarios/stage/index.js';
import { startCollector } from '../support/collector.js';
import { freePort, tempDir } from '../support/processes.js';

async function startReceiver() {
  const pages = [];
  const server = createServer(async (request, response) => {
    pages.push(await json(request));
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { pages, url: `http://127.0.0.1:${server.address().port}/s3cret` };
}

async function change({ url }, method: string, path: string, body?: object, headers = {}) {
  const typed = body ? { 'content-type': 'application/json', ...headers } : headers;
  const response = await fetch(`${url}/api/v1${path}`, { method, headers: typed, body: JSON.stringify(body) });
  return { statusCode: response.status, ...(await response.json()) };
}

test('a killed agent pages once, through a restart of the collector, and resolves when it is back', {
  timeout: 240_000,
}, async () => {
  const [receiver, folder] = [await startReceiver(), tempDir()];
  const options = { data: folder.path, port: await freePort(), args: ['--webhook', receiver.url] };
  let collector = await startCollector(options);
  const stage = openStage(collector, '1.x', 'paged');
  onTestFinished(async () => {
    await stage.close();
    await collector.stop();
    folder.remove();
  });
  const weather = await stage.agent('weather');
  const user = await stage.user(async ({ connect, params }) => (await connect(params.url)).send('Rain?'), {
    url: weather.url,
  });
  await stage.judged();
  expect(await change(collector, 'POST', `/agents/${weather.name}/forget`)).toMatchObject({ statusCode: 409 });

  await weather.stop('SIGKILL');
  await vi.waitFor(
    async () => expect((await collector.get('/deliveries')).items).toMatchObject([{ status: 'sent' }]),
    PATIENCE,
  );
  await collector.stop('SIGKILL');
  collector = await startCollector(options);
  await stage.agent('weather');
  await vi.waitFor(() => expect(receiver.pages).toHaveLength(2), PATIENCE);

  const labels = { alertname: 'agent-down', agent: weather.name, severity: 'critical' };
  const { fingerprint, annotations, generatorURL } = receiver.pages[0].alerts[0];
  expect(receiver.pages).toMatchObject(
    ['firing', 'resolved'].map((status) => ({ version: '4', status, alerts: [{ status, labels, fingerprint }] })),
  );
  expect(JSON.stringify(annotations)).toContain(user.name);
  expect((await fetch(generatorURL, { headers: { accept: 'text/html' } })).status).toBe(200);
});

test('rules, silences and tests work through the API, a bad reload changes nothing, and no secret shows', async () => {
  const [receiver, folder] = [await startReceiver(), tempDir()];
  const file = join(folder.path, 'a2ascope.yaml');
  const configure = (text: string) =>
    writeFileSync(file, Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'));
  const channels = `channels:\n  - { name: ops, type: webhook, url: "${receiver.url}" }\n  - { name: gone, type: slack, url: "http://127.0.0.1:${await freePort()}/s3cret" }\n`;
  configure(`${channels}rules:\n  - { name: filed, type: silence }\n`);
  const collector = await startCollector({ args: ['--config', file] });
  onTestFinished(async () => {
    await collector.stop();
    folder.remove();
  });
  const sourceOf = async (name: string) =>
    (await collector.get('/rules')).items.find((rule) => rule.name === name)?.source;
  const put = (rule) => change(collector, 'PUT', `/rules/${rule.name}`, rule);

  expect(await change(collector, 'POST', '/channels/ops/test')).toMatchObject({ status: 'sent', reason: 'test' });
  expect(await change(collector, 'POST', '/channels/gone/test')).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('ECONNREFUSED'),
  });
  expect(await change(collector, 'POST', '/channels/none/test')).toMatchObject({ statusCode: 404 });
  expect((await collector.get('/channels')).items).toMatchObject([
    { name: 'gone', status: 'failing' },
    { name: 'ops', status: 'ok' },
  ]);

  const nobody = {
    name: 'nobody',
    type: 'calls',
    agent: 'ghost',
    below: 1,
    window: '10s',
    urgent: true,
    channels: ['ops'],
  };
  const silence = await change(collector, 'POST', '/silences', {
    matchers: [{ label: 'agent', value: 'gh*' }],
    reason: 'Not built yet',
    duration: '1h',
  });
  expect(await put(nobody)).toMatchObject({ statusCode: 200, source: 'api' });
  await expect
    .poll(async () => (await collector.get('/alerts?status=firing')).items)
    .toMatchObject([{ agent: 'ghost', silencedBy: [silence.id] }]);
  expect(receiver.pages).toHaveLength(1);
  expect(await change(collector, 'DELETE', `/silences/${silence.id}`)).toMatchObject({ status: 'expired' });
  await expect.poll(() => receiver.pages).toHaveLength(2);
  await change(collector, 'DELETE', '/rules/nobody');
  await expect.poll(() => receiver.pages.map(({ status }) => status)).toEqual(['firing', 'firing', 'resolved']);

  expect(await put({ ...nobody, channels: ['opps'] })).toMatchObject({
    statusCode: 400,
    message: expect.stringContaining('Did you mean ops?'),
  });
  expect(await put({ ...nobody, windw: '1m' })).toMatchObject({ statusCode: 400 });
  expect(await put({ name: 'filed', type: 'silence' })).toMatchObject({ statusCode: 409 });
  expect(await change(collector, 'PUT', '/rules/nobody', nobody, { origin: 'http://other.example' })).toMatchObject({
    statusCode: 403,
  });
  await put({ name: 'deadlock', type: 'finding', enabled: false });
  expect(await sourceOf('deadlock')).toBe('api');
  await change(collector, 'DELETE', '/rules/deadlock');
  expect(await sourceOf('deadlock')).toBe('default');

  configure(`${channels}rules:\n  - { name: newer, tpye: silence }\n`);
  await collector.running.waitFor(
    /a2ascope.yaml:5: rules\[0\].tpye is not a key here. Did you mean type\?.* The old configuration stays/,
  );
  expect([await sourceOf('filed'), (await collector.get('/status')).configurationError]).toEqual([
    'configuration',
    expect.stringContaining('tpye'),
  ]);
  configure(`${channels}rules:\n  - { name: newer, type: silence }\n`);
  await collector.running.waitFor(/configuration is reloaded/);
  expect([await sourceOf('filed'), await sourceOf('newer')]).toEqual([undefined, 'configuration']);

  const replies = await Promise.all(['/channels', '/deliveries', '/rules', '/alerts', '/status'].map(collector.get));
  expect(
    JSON.stringify([replies, collector.running.output(), await (await fetch(`${collector.url}/metrics`)).text()]),
  ).not.toContain('s3cret');
});
