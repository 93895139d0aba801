import type { Page } from 'playwright-core';
import { expect, it, onTestFinished } from 'vitest';
import { startCollector } from '../support/collector.js';
import { describeInBrowser, region, rowsOf } from './harness.js';
import { exportSpans, newId, type PreparedSpan, send } from './telemetry.js';

async function collectorWith(...spans: PreparedSpan[]) {
  const collector = await startCollector();
  onTestFinished(() => collector.stop());
  await exportSpans(collector.url, ...spans);
  await collector.caughtUp();
  return collector;
}

const call = (caller: string, callee: string, text = `From ${caller} to ${callee}`) =>
  send({ caller, callee, parts: [{ text }], reply: [{ text: 'Done.' }] });

function refused(caller: string, callee: string, message: string) {
  const span = send({ caller, callee, parts: [{ text: `Refused by ${callee}` }] });
  Object.assign(span.attributes, {
    'http.response.status_code': 200,
    'error.type': 'INTERNAL',
    'a2ascope.error.layer': 'rpc',
    'a2ascope.error.message': message,
  });
  return span;
}

const titles = (page: Page) => rowsOf(page, 'Conversations').getByRole('link').allInnerTexts();

describeInBrowser('the overview, the lists and an agent', (open) => {
  it("keeps a map of 100 agents still, and leads from it to one pair's errors", async () => {
    const fleet = Array.from({ length: 99 }, (_, n) => call(`agent-${Math.floor(n / 9)}`, `agent-${n + 1}`));
    const { url } = await collectorWith(...fleet, refused('agent-5', 'agent-50', 'Locked'));
    const page = await open(url);
    const map = region(page, 'Agent map');
    const places = () =>
      map.locator('.map-node').evaluateAll((nodes) => nodes.map((node) => node.getAttribute('style')));
    await expect.poll(async () => new Set(await places()).size).toBe(100);

    const before = await places();
    await exportSpans(url, call('agent-99', 'agent-0'));
    await expect.poll(() => map.locator('.map-edges .map-edge').count()).toBe(100);
    expect(await places()).toEqual(before);

    await map.getByRole('link', { name: /^agent-50 / }).click();
    await map.getByRole('link', { name: '1 error from agent-5 to agent-50' }).click();
    await page.getByRole('button', { name: 'Calls from agent-5' }).waitFor();
    await expect.poll(() => titles(page)).toEqual(['Refused by agent-50']);

    await page.goBack();
    await map.getByRole('button', { name: 'Show all' }).click();
    await expect.poll(async () => (await places()).length).toBe(100);
  });

  it('finds a conversation by a pasted id, and filters conversations and traces', async () => {
    const wanted = call('desk', 'clerk', 'The one');
    const { url } = await collectorWith(wanted, refused('porter', 'ledger', 'Locked'));
    const messageId = String(wanted.attributes['a2a.message.id']);

    const page = await open(`${url}/conversations`);
    await page.getByRole('searchbox').fill(messageId);
    await expect.poll(() => titles(page)).toEqual(['The one']);
    await page.getByRole('combobox', { name: 'Duration' }).selectOption('At least 1 s');
    await page.getByRole('link', { name: 'Search all conversations' }).click();
    await expect.poll(() => titles(page)).toEqual(['The one']);

    await page.goto(`${url}/traces`);
    const rows = rowsOf(page, 'Traces');
    await page.getByRole('button', { name: 'With errors' }).click();
    await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringContaining('porter')]);
    await page.goBack();
    await page.getByRole('searchbox', { name: 'Attribute' }).fill(`a2a.message.id=${messageId}`);
    await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringContaining('desk')]);
    await rows.getByRole('link', { name: 'Open its conversation' }).click();
    await page.waitForURL(`${url}/conversations/${wanted.traceId}`);
  });

  it("groups an agent's errors, shows an unknown price as unknown, charts its metrics, and forgets it", async () => {
    const served = call('desk', 'ledger');
    const serving: PreparedSpan = {
      ...served,
      service: 'ledger',
      spanId: newId(8),
      parentSpanId: served.spanId,
      kind: 'server',
      attributes: { ...served.attributes, 'a2ascope.entry': undefined },
    };
    const model: PreparedSpan = {
      ...serving,
      spanId: newId(8),
      parentSpanId: serving.spanId,
      name: 'chat',
      kind: 'client',
      attributes: {
        'gen_ai.operation.name': 'chat',
        'gen_ai.request.model': 'home-made',
        'gen_ai.usage.input_tokens': 1200,
        'gen_ai.usage.output_tokens': 34,
      },
    };
    const failures = [1, 2, 3].map((job) => refused('desk', 'ledger', `Locked by job ${job}`));
    const { url } = await collectorWith(served, serving, model, ...failures);
    const dataPoints = [3, 7].map((asInt) => ({ asInt, timeUnixNano: `${Date.now() - 60_000 + asInt * 1000}000000` }));
    const resource = { attributes: [{ key: 'service.name', value: { stringValue: 'ledger' } }] };
    const scopeMetrics = [{ metrics: [{ name: 'queue.depth', unit: '{jobs}', gauge: { dataPoints } }] }];
    await fetch(`${url}/v1/metrics`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ resourceMetrics: [{ resource, scopeMetrics }] }),
    });

    const page = await open(`${url}/agents/ledger`, { expected: /404/ });
    await expect
      .poll(() => region(page, 'Errors by cause').getByRole('listitem').allInnerTexts())
      .toEqual([expect.stringMatching(/^Locked by job \d\s+3\s+INTERNAL · from desk/)]);
    expect(await rowsOf(page, 'Models').innerText()).toMatch(/home-made.*1,234\s+unknown/s);
    await region(page, 'queue.depth').getByText('7 jobs, latest').waitFor();
    await expect.poll(() => region(page, 'queue.depth').locator('.recharts-line-dot').count()).toBe(2);

    await page.getByRole('button', { name: 'Forget' }).click();
    await page.getByRole('button', { name: 'Forget it' }).click();
    await expect.poll(() => rowsOf(page, 'Agents').getByRole('link').allInnerTexts()).toEqual(['desk']);
  });
});
