import { expect, it, onTestFinished, vi } from 'vitest';
import { startDemo } from './demo.js';
import { findFlaws } from './flaws.js';
import { describeInBrowser } from './harness.js';
import { exportSpans, newId, send } from './telemetry.js';
import { startWebhook } from './webhook.js';

const LONG_NAME = `وكيل-${'予約'.repeat(20)}-${'x'.repeat(80)}`;

/** The demo in the midst of a deadlock, with a failing channel, a silence and text that cannot wrap by itself. */
async function busyDemo() {
  const webhook = await startWebhook();
  onTestFinished(webhook.stop);
  webhook.status = 404;
  const { url, stop } = await startDemo('--webhook', webhook.url);
  onTestFinished(stop);

  const post = (path: string, body = {}) =>
    fetch(`${url}/api/v1/${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
  const patience = { timeout: 150_000, interval: 500 };
  const first = (path: string, isWanted = (_: Record<string, unknown>) => true) =>
    vi.waitUntil(async () => (await (await fetch(`${url}/api/v1/${path}`)).json()).items?.find(isWanted), patience);

  const extreme = send({
    callee: LONG_NAME,
    parts: [{ text: 'y'.repeat(3000) }],
    reply: [{ text: 'שלום '.repeat(99) }],
  });
  const steps = [
    { id: 'find', dependsOn: [] },
    { id: LONG_NAME, dependsOn: ['find'] },
  ];
  const attributes = { 'a2ascope.kind': 'plan', 'a2ascope.plan.steps': JSON.stringify(steps) };
  const plan = { ...extreme, spanId: newId(8), name: 'plan', kind: 'internal', attributes } as const;
  Object.assign(extreme.attributes, { 'a2ascope.plan.span_id': plan.spanId, 'a2ascope.plan.step': 'find' });
  await exportSpans(url, plan, extreme);
  const matchers = [{ label: 'agent', value: LONG_NAME }];
  expect((await post('silences', { matchers, reason: 'z'.repeat(200), duration: '1h' })).ok).toBe(true);
  const usual = await first('conversations?agent=writer&status=completed');
  await vi.waitUntil(async () => (await post('demo/faults/deadlock')).ok, patience);
  const deadlock = await first('alerts', ({ rule }) => rule === 'deadlock');
  return { url, extreme, usual, deadlock };
}

// The harness fails the test on a Content-Security-Policy violation and on a request to another host.
describeInBrowser('every page', (open) => {
  it('is accessible, fits the screen and keeps to its own host', { timeout: 900_000 }, async () => {
    const { url, extreme, usual, deadlock } = await busyDemo();
    const paths = [
      '/',
      '/alerts',
      `/alerts?silence=${deadlock.id}`,
      '/findings',
      `/findings/${deadlock.findingId}`,
      '/conversations?q=the',
      `/conversations/${deadlock.conversationId}?pane=details`,
      `/conversations/${extreme.traceId}?view=plan`,
      ...['sequence', 'waterfall', 'tasks'].map((view) => `/conversations/${usual.id}?view=${view}`),
      '/agents',
      '/agents/writer',
      `/agents/${encodeURIComponent(LONG_NAME)}`,
      '/traces',
      `/traces/${usual.id}`,
      ...['history', 'rules', 'silences', 'channels', 'deliveries'].map((view) => `/alerts?view=${view}`),
      '/alerts?view=rules&rule=deadlock',
      '/no-such-page',
    ];

    const page = await open(`${url}/alerts`, { reducedMotion: 'reduce' });
    // Without live updates a page holds still while axe reads it.
    await page.route('**/api/v1/events', () => {});
    async function check(place: string) {
      await page.locator('main :is(h1, h2)').first().waitFor();
      await expect.poll(() => page.locator('.loading').count(), { message: place }).toBe(0);
      expect.soft(await page.getByText(/could not be drawn|refused this request/).count(), place).toBe(0);
      expect.soft(await findFlaws(page), place).toEqual([]);
    }

    for (const path of paths) {
      await page.goto(url + path);
      await page.getByText('Alerts are not reaching').waitFor();
      await check(path);
    }
    for (const key of ['Control+k', '?']) {
      await page.keyboard.press(key);
      await page.getByRole('dialog').waitFor();
      await check(`the dialog of ${key}`);
      await page.keyboard.press('Escape');
      await page.getByRole('dialog').waitFor({ state: 'detached' });
    }
  });
});
