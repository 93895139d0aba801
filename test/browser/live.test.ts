import { expect, it, onTestFinished } from 'vitest';
import { startCollector } from '../support/collector.js';
import { freePort } from '../support/processes.js';
import { describeInBrowser, region, rowsOf } from './harness.js';
import { exportCrash, exportProgress, exportSpans, send } from './telemetry.js';

async function emptyCollector(port?: number) {
  const collector = await startCollector({ port });
  onTestFinished(() => collector.stop());
  return collector;
}

const asking = (text: string, startMs?: number) => send({ parts: [{ text }], reply: [{ text: 'Done.' }], startMs });

describeInBrowser('the dashboard as telemetry arrives', (open) => {
  it('shows the command that connects an agent, until one is connected', async () => {
    const { url, get } = await emptyCollector();
    const command = `${(await get('/status')).command} run --endpoint ${url} --name my-agent -- node agent.js`;
    const page = await open(url, { permissions: ['clipboard-read', 'clipboard-write'] });
    await page.getByText(command, { exact: true }).waitFor();
    await page.getByRole('button', { name: 'Copy command' }).click();
    await expect.poll(() => page.evaluate('navigator.clipboard.readText()')).toBe(command);

    await exportSpans(url, asking('The very first question'));
    await expect
      .poll(() => rowsOf(page, 'Conversations').allInnerTexts())
      .toEqual([expect.stringContaining('very first')]);
    expect(await region(page, 'Set off a fault').count()).toBe(0);
  });

  it('adds conversations by itself, but never moves the row under the pointer', async () => {
    const { url } = await emptyCollector();
    await exportSpans(url, asking('Older', Date.now() - 5000));
    const page = await open(`${url}/conversations`);
    const titles = () => rowsOf(page, 'Conversations').getByRole('link').allInnerTexts();
    await page.getByRole('link', { name: 'Older' }).hover();

    await exportSpans(url, asking('Newer'));
    await page.getByRole('button', { name: '1 new' }).waitFor();
    expect(await titles()).toEqual(['Older']);

    await page.getByRole('heading', { name: 'Conversations' }).hover();
    await expect.poll(titles).toEqual(['Newer', 'Older']);
  });

  it('pages through a long list, and Back returns', async () => {
    const { url, caughtUp } = await emptyCollector();
    const start = Date.now() - 60_000;
    await exportSpans(url, ...Array.from({ length: 51 }, (_, n) => asking(`Question ${n}.`, start + n * 1000)));
    await caughtUp();
    const page = await open(`${url}/conversations`);
    await page.getByRole('button', { name: 'Next page' }).click();
    await expect.poll(() => rowsOf(page, 'Conversations').getByRole('link').allInnerTexts()).toEqual(['Question 0.']);
    await page.goBack();
    await expect.poll(() => rowsOf(page, 'Conversations').count()).toBe(50);
  });

  it('follows a conversation from unknown, to open, to answered', async () => {
    const { url } = await emptyCollector();
    const call = asking('Take your time');
    const page = await open(`${url}/conversations/${call.traceId}`, { expected: /404/ });
    await page.getByText('No conversation has this id').waitFor();

    await exportProgress(url, call);
    await region(page, 'Sequence diagram')
      .getByText(/^open for/)
      .waitFor();
    await exportSpans(url, call);
    await region(page, 'Transcript').getByText('Done.').waitFor();
    expect(await page.getByText(/^open for/).count()).toBe(0);
  });

  it('marks a call as lost when its process dies', async () => {
    const { url, caughtUp } = await emptyCollector();
    const call = asking('Never answered');
    await exportProgress(url, call);
    await caughtUp();
    const page = await open(`${url}/conversations/${call.traceId}`);
    await region(page, 'Transcript').getByText('Never answered').waitFor();

    await exportCrash(url, call);
    await region(page, 'Sequence diagram').getByText('lost', { exact: true }).waitFor();
    expect(await region(page, 'Errors').innerText()).toMatch(/planner\s+SendMessage lost/);
  });

  it('says when it is disconnected, and catches up afterwards', async () => {
    const port = await freePort();
    const first = await emptyCollector(port);
    const page = await open(`${first.url}/conversations`, { expected: /net::ERR_|503/ });
    await page.getByText('Live', { exact: true }).waitFor();

    await first.stop();
    expect(await page.getByRole('alert').innerText()).toContain('The collector does not answer');

    const second = await emptyCollector(port);
    await exportSpans(second.url, asking('Sent after the restart'));
    await page.getByRole('link', { name: 'Sent after the restart' }).waitFor();
    await page.getByRole('alert').waitFor({ state: 'detached' });
  });
});
