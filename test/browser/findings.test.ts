import { expect, it, onTestFinished } from 'vitest';
import { startCollector } from '../support/collector.js';
import { describeInBrowser, region, rowsOf } from './harness.js';
import { exportSpans, newId, send } from './telemetry.js';

async function emptyCollector() {
  const collector = await startCollector({ args: ['--stall-after', '2s'] });
  onTestFinished(() => collector.stop());
  return collector;
}

function refused(text: string, callee: string) {
  const call = send({ callee, parts: [{ text }] });
  Object.assign(call.attributes, {
    'http.response.status_code': 200,
    'error.type': 'INTERNAL',
    'a2ascope.error.layer': 'rpc',
    'a2ascope.error.message': 'The <b>ledger</b> is locked',
  });
  return call;
}

describeInBrowser('findings in the dashboard', (open) => {
  it('lists a recurring fault once, leads to its evidence, and mutes it', async () => {
    const { url } = await emptyCollector();
    const page = await open(`${url}/findings`);
    await page.getByText('No fault has been found').waitFor();

    const healthy = send({ callee: 'clerk', parts: [{ text: 'All well' }], reply: [{ text: 'Done.' }] });
    await exportSpans(
      url,
      healthy,
      ...[1, 2, 3].map((n) => refused(`Payment ${n}`, 'ledger')),
      refused('Audit', 'auditor'),
    );
    const rows = rowsOf(page, 'Findings');
    await expect.poll(() => rows.count()).toBe(2);
    await page.getByRole('combobox', { name: 'Agent' }).selectOption('ledger');
    await page.waitForURL(/agent=ledger/);
    await expect
      .poll(() => rows.allInnerTexts())
      .toEqual([expect.stringMatching(/Task failed\s+ledger.*<b>ledger<\/b>.*\s3\s/s)]);
    expect(await rows.getByRole('link', { name: /^Example/ }).count()).toBe(3);

    await rows.getByRole('link', { name: /is locked/ }).click();
    await page.waitForURL(/findings\/./);
    await expect.poll(() => rowsOf(page, 'Occurrences').count()).toBe(3);
    await page.getByRole('link', { name: 'planner to ledger' }).click();
    expect(await region(page, 'Diagnosis').innerText()).toMatch(/Task failed.*confirmed.*Culprit\s+ledger\s+Fix\s+\S/s);
    expect(await region(page, 'Sequence diagram').locator('[aria-current="true"]').innerText()).toContain('INTERNAL');
    for (const view of ['Sequence diagram', 'Transcript']) {
      expect(await region(page, view).getByRole('img', { name: 'Evidence' }).count()).toBe(1);
    }
    expect(await region(page, 'Errors').count()).toBe(0);

    await page.getByRole('button', { name: 'Mute Task failed for ledger' }).click();
    await region(page, 'Diagnosis').getByText('muted', { exact: true }).waitFor();
    await page.goto(`${url}/conversations`);
    await page.getByRole('combobox', { name: 'Finding' }).selectOption('task-failed');
    await expect
      .poll(() => rowsOf(page, 'Conversations').allInnerTexts())
      .toEqual([expect.stringMatching(/Audit\s+Task failed/)]);

    await page.goto(`${url}/findings`);
    await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringContaining('auditor')]);
    await rowsOf(page, 'Mutes').getByRole('button', { name: 'Unmute Task failed for ledger' }).click();
    await region(page, 'Muted').waitFor({ state: 'detached' });
    await page.getByRole('heading', { name: 'Findings' }).hover();
    await expect.poll(() => rows.count()).toBe(2);
  });

  it('shows a declared plan with the steps that can never start', async () => {
    const { url } = await emptyCollector();
    const call = send({ parts: [{ text: 'Find the facts' }], reply: [{ text: 'Done.' }] });
    const steps = [
      { id: 'find', dependsOn: [] },
      { id: 'write', dependsOn: ['find', 'review'] },
      { id: 'review', dependsOn: ['write'] },
    ];
    const attributes = { 'a2ascope.kind': 'plan', 'a2ascope.plan.steps': JSON.stringify(steps) };
    const plan = { ...call, spanId: newId(8), name: 'plan', kind: 'internal', attributes } as const;
    Object.assign(call.attributes, { 'a2ascope.plan.span_id': plan.spanId, 'a2ascope.plan.step': 'find' });
    await exportSpans(url, plan, call);

    const page = await open(`${url}/conversations/${call.traceId}`, { expected: /404/ });
    await region(page, 'Diagnosis').getByRole('heading', { name: 'Dependency cycle' }).waitFor();
    await region(page, 'Plan').getByRole('img', { name: 'Evidence' }).first().waitFor();
    const shown = await region(page, 'Plan').getByRole('button').allInnerTexts();
    expect(shown.map((text) => text.replace(/\s+/g, ' '))).toEqual([
      'find completed helper',
      'write after find, review blocked',
      'review after write blocked',
    ]);
  });
});
