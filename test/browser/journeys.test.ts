import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type Demo, startDemo } from './demo.js';
import { describeInBrowser, region, rowsOf } from './harness.js';
import { startWebhook } from './webhook.js';

const selected = (page: Page, view: string) => region(page, view).locator('[aria-current="true"]');

describeInBrowser('journeys through the demo', (open) => {
  let demo: Demo;
  let webhook: Awaited<ReturnType<typeof startWebhook>>;
  beforeAll(async () => {
    webhook = await startWebhook();
    demo = await startDemo('--webhook', webhook.url);
  });
  afterAll(async () => {
    await demo?.stop();
    webhook?.stop();
  });

  /** Waits for the demo to play a conversation, and opens it. */
  async function openConversation(q: string, status: string) {
    const page = await open(`${demo.url}/conversations?${new URLSearchParams({ q, status })}`);
    await rowsOf(page, 'Conversations').last().getByRole('link').click();
    await region(page, 'Transcript').waitFor();
    return page;
  }

  it('leads from a search to a message, and to its raw request', async () => {
    const page = await open(`${demo.url}/conversations`);
    await page.getByRole('searchbox').fill('京都');
    await page.waitForURL(/q=/);
    await page
      .getByRole('link', { name: /週末に京都へ行きます/ })
      .last()
      .click();

    const transcript = region(page, 'Transcript');
    await selected(page, 'Transcript').getByRole('mark').getByText('京都').first().waitFor();
    await transcript.getByText(/お持ちください|十分です/).waitFor();
    const lanes = page.getByRole('list', { name: 'Lanes' }).getByRole('listitem');
    await expect.poll(() => lanes.allInnerTexts()).toEqual(['User', 'travel', 'weather']);

    await transcript
      .getByRole('listitem')
      .filter({ hasText: 'SendMessage' })
      .getByRole('button', { name: 'Raw' })
      .click();
    expect(await region(page, 'Request').innerText()).toMatch(/"method": "SendMessage".*京都/s);
    await region(page, 'Request')
      .getByText(/\d+ headers/)
      .click();
    await region(page, 'Request').getByText('content-type').waitFor();

    await page.goBack();
    await selected(page, 'Transcript').waitFor();
    await page.goBack();
    await rowsOf(page, 'Conversations').first().waitFor();
    expect(await page.getByRole('searchbox').inputValue()).toBe('京都');
  });

  it('shows first the exception behind a failure', async () => {
    const page = await openConversation('Reykjavik', 'failed');
    const diagnosis = region(page, 'Diagnosis');
    await expect.poll(() => diagnosis.innerText()).toMatch(/The forecast service answered 503.*Culprit\s+weather/s);
    await diagnosis.getByRole('link', { name: /travel to weather/ }).click();
    await selected(page, 'Transcript').getByText('Stack', { exact: true }).click();
    await expect.poll(() => selected(page, 'Transcript').innerText()).toContain('at fetchForecast');
  });

  it('folds polls and pushes, and times the chunks of a stream', async () => {
    const page = await openConversation('"checkout outage"', 'completed');
    const diagram = region(page, 'Sequence diagram');
    await diagram.getByText(/^\d+ polls?$/).waitFor();
    await diagram
      .getByText(/^\d+ push(es)?$/)
      .first()
      .waitFor();
    expect(await diagram.innerText()).not.toContain('GetTask');

    const transcript = region(page, 'Transcript');
    await transcript.getByText('article.md').waitFor();
    const toWriter = transcript.getByRole('listitem').filter({ hasText: /writer\s*SendStreamingMessage/ });
    await toWriter.first().getByRole('button', { name: 'Raw' }).click();
    const chunks = page.getByRole('list', { name: 'Chunks' }).getByRole('listitem');
    expect(await chunks.nth(3).innerText()).toMatch(/#3\s+\+[\d.]+ m?s/);
  });

  it('shares one selection between the diagram, the transcript, the keyboard and the URL', async () => {
    const page = await openConversation('"checkout outage"', 'completed');
    const selectedIn = (view: string) => selected(page, view).getAttribute('data-id');
    const rows = region(page, 'Sequence diagram').getByRole('button');

    await region(page, 'Transcript').getByText('Gathering the facts.').click();
    await expect.poll(() => selected(page, 'Sequence diagram').innerText()).toContain('Gathering the facts.');

    await selected(page, 'Sequence diagram').press('Home');
    await page.keyboard.press('ArrowDown');
    const second = await rows.nth(1).getAttribute('data-id');
    await expect.poll(() => selectedIn('Transcript')).toBe(second);
    await page.reload();
    expect(await selectedIn('Sequence diagram')).toBe(second);
  });

  it('marks what a search matched in a reply, and opens the conversation at that message', {
    timeout: 180_000,
  }, async () => {
    const page = await open(`${demo.url}/conversations`);
    await page.getByRole('searchbox').fill('"gathering the facts"');
    const row = rowsOf(page, 'Conversations')
      .filter({ has: page.locator('mark') })
      .last();
    expect(await row.locator('mark').first().innerText()).toMatch(/^Gathering/);

    await row.getByRole('link').click();
    await selected(page, 'Transcript').locator('mark', { hasText: 'Gathering' }).first().waitFor();
  });

  it("leads from a spike on the overview's chart to its conversations, by pointer and by keyboard", {
    timeout: 180_000,
  }, async () => {
    const page = await open(demo.url);
    await region(page, 'Cost')
      .getByRole('link', { name: /\$0\.\d+ cost/ })
      .waitFor();
    const spike = region(page, 'Errors').locator('.recharts-bar-rectangle path').first();
    await spike.hover();
    await page.getByText('Click for its conversations').waitFor();
    await spike.click();

    await page.waitForURL(/conversations\?errors=true&from=.*&to=/);
    await page.getByRole('heading', { name: 'Conversations', exact: true }).waitFor();
    await rowsOf(page, 'Conversations').first().waitFor();
    const errorCounts = rowsOf(page, 'Conversations').locator('.error-count');
    expect(await errorCounts.count()).toBe(await rowsOf(page, 'Conversations').count());

    await page.mouse.move(0, 0);
    await page.goBack();
    await region(page, 'Traffic').getByRole('application').press('ArrowRight');
    await page.getByText('Click for its conversations').waitFor();
    await page.keyboard.press('Enter');
    await page.waitForURL(/conversations\?from=.*&to=/);
  });

  it("leads from an agent's health, through a bar of its errors, to the conversations behind it", {
    timeout: 180_000,
  }, async () => {
    const page = await open(`${demo.url}/agents`);
    const weather = rowsOf(page, 'Agents').filter({ has: page.getByRole('link', { name: 'weather' }) });
    expect(await weather.innerText()).toMatch(/healthy|degraded|failing/);
    await weather.getByRole('link').click();

    await region(page, 'Task outcomes').getByText('failed').waitFor();
    await expect.poll(() => rowsOf(page, 'Callers').locator('.row-link').allInnerTexts()).toEqual(['travel']);
    await region(page, 'Latency of sends').locator('.recharts-line-dot').first().waitFor();

    const bar = region(page, 'Errors').locator('.recharts-bar-rectangle path').first();
    await bar.hover();
    await page.getByText('Click for its conversations').waitFor();
    await bar.click();
    await page.waitForURL(/conversations\?callee=weather&errors=true&from=.*&to=/);
    await page
      .getByRole('link', { name: /Reykjavik/ })
      .first()
      .waitFor();
  });

  it('leads from a conversation to its trace, and back', async () => {
    const page = await openConversation('Reykjavik', 'failed');
    const conversation = page.url();
    await page.getByRole('link', { name: 'Open the trace' }).click();
    await region(page, 'Waterfall')
      .getByRole('button', { name: /weather.*SendMessage/ })
      .click();
    await page.getByRole('button', { name: 'Execution' }).click();
    await expect.poll(() => region(page, 'Details').innerText()).toMatch(/execute.*a2a\.task\.id/s);
    await page.getByRole('link', { name: 'Open the conversation' }).click();
    await page.waitForURL((url) => url.pathname === new URL(conversation).pathname);
    await selected(page, 'Transcript').getByText('The forecast service answered 503').first().waitFor();
  });

  async function setOff(fault: string) {
    const page = await open(demo.url);
    const tile = region(page, 'Set off a fault').getByRole('listitem', { name: fault });
    await tile.getByRole('button').click();
    await tile.getByText('Watching for').waitFor();
    const diagnosed = tile.getByRole('link', { name: /Diagnosed/ });
    await diagnosed.waitFor({ timeout: 100_000 });
    return { page, diagnosed };
  }

  it('sets off a deadlock, leads from its page to the ring, and breaks it', { timeout: 180_000 }, async () => {
    const { page, diagnosed } = await setOff('Deadlock');
    await region(page, 'Open findings').getByText('Deadlock', { exact: true }).waitFor();
    await rowsOf(page, 'Waits').getByRole('link', { name: 'billing waits on booking' }).waitFor();
    const map = region(page, 'Agent map');
    for (const name of ['billing deadlocked', 'booking deadlocked', 'waited by billing on booking']) {
      await map.getByRole('link', { name }).waitFor();
    }
    expect(await map.locator('.map-edges .map-edge[data-look="ring"]').count()).toBe(2);
    await diagnosed.click();
    await page.getByRole('link', { name: /^Alerts \d+ firing/ }).click();
    await region(page, 'Firing')
      .getByRole('article', { name: /deadlock/i })
      .waitFor();

    await expect.poll(() => webhook.about('deadlock')).toMatchObject([{ status: 'firing' }]);
    await page.goto(webhook.about('deadlock')[0]?.generatorURL as string);
    const diagnosis = region(page, 'Diagnosis');
    const members = diagnosis.getByRole('list', { name: 'Ring' }).getByRole('listitem');
    await expect
      .poll(async () => (await members.allInnerTexts()).map((text) => text.replace(/\s\d.*task \w{8}\s/s, ' ')).sort())
      .toEqual(['billing waits on booking', 'booking queued behind booking', 'booking waits on billing']);

    await members.filter({ hasText: 'waits on booking' }).getByRole('link').click();
    await selected(page, 'Sequence diagram').getByRole('img', { name: 'Evidence' }).waitFor();
    for (const view of ['Tasks', 'Waterfall']) {
      await page.getByRole('button', { name: view, exact: true }).click();
      await region(page, view).getByRole('img', { name: 'Evidence' }).first().waitFor();
    }

    await diagnosis.getByRole('button', { name: 'Break the deadlock' }).click();
    await diagnosis.getByText(/Broken by a user at .*: billing was told to abort its call/).waitFor();
    await diagnosis.getByText('resolved', { exact: true }).waitFor();
    await region(page, 'Transcript')
      .getByText(/Berths 41 and 42 are yours/)
      .waitFor();

    await page.goto(demo.url);
    await region(page, 'Errors').getByRole('link', { name: '1 deadlock' }).waitFor();
    await region(page, 'Errors').locator('.chart-mark').waitFor();
  });

  it('sets off a crash, and keeps what the agent had said', { timeout: 180_000 }, async () => {
    const { page, diagnosed } = await setOff('Crash');
    await diagnosed.click();
    const diagnosis = region(page, 'Diagnosis').getByRole('article', { name: 'Agent down' });
    expect(await diagnosis.innerText()).toMatch(/Culprit\s+ticketing/);
    await diagnosis.getByRole('list', { name: 'Consequences' }).getByText('Stream broken').waitFor();
    expect(await region(page, 'Transcript').innerText()).toContain('Coach 7, seat 1');

    await diagnosis.getByRole('link', { name: 'ticketing', exact: true }).first().click();
    await expect.poll(() => region(page, 'Instances').innerText()).toMatch(/crashed\s+SIGKILL/);
  });
});
