import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { openStage } from '../scenarios/stage/index.js';
import { type Collector, startCollector } from '../support/collector.js';
import { describeInBrowser, overflowOf, region, rowsOf } from './harness.js';

const ask = async ({ connect, params }) => (await connect(params.url)).send(params.text);

describeInBrowser('the dashboard on real agents that are held in mid-task', (open) => {
  let collector: Collector;
  beforeAll(async () => {
    collector = await startCollector({ args: ['--stall-after', '10m'] });
  });
  afterAll(() => collector?.stop());

  function stageFor(tag: string) {
    const stage = openStage(collector, '1.x', tag);
    onTestFinished(stage.close);
    return stage;
  }

  it('shows a hanging call with its open work, and its text as it grows', async () => {
    const stage = stageFor('hang');
    const poet = await stage.agent('poet', {
      params: { lines: 0 },
      routes: ({ app, params, pause }) =>
        app.get('/model/:line', async (request, response) => {
          while (params.lines < Number(request.params.line)) await pause(20);
          response.send(`Line ${request.params.line}. `);
        }),
      execute: async (turn) => {
        turn.state('working');
        for (const line of [1, 2, 3]) {
          const words = await (await fetch(`${turn.url}/model/${line}`)).text();
          turn.artifact(words, { append: line > 1, lastChunk: line === 3 });
        }
        turn.state('completed');
      },
    });
    const asking = stage.user(ask, { url: poet.url, text: 'Three lines, please' }, { role: 'reader' });

    const page = await open(collector.url);
    await rowsOf(page, 'Waits')
      .getByRole('link', { name: /reader\.hang waits on poet\.hang/ })
      .click();
    const wait = region(page, 'Waiting').getByRole('button');
    await expect.poll(() => wait.innerText()).toMatch(/reader\.hang\s+poet\.hang\s+\d+ s\s+GET 127\.0\.0\.1:\d+/);
    const elapsed = async () => /\d+ s/.exec(await wait.innerText())?.[0];
    const before = await elapsed();
    await expect.poll(elapsed).not.toBe(before);

    const agents = await open(`${collector.url}/agents`);
    const rowOf = (name: string) => rowsOf(agents, 'Agents').filter({ has: agents.getByRole('link', { name }) });
    await rowOf('poet.hang').getByText('working').waitFor();
    await rowOf('reader.hang')
      .getByText(/waiting on poet\.hang for/)
      .waitFor();

    const transcript = region(page, 'Transcript');
    await poet.set({ lines: 1 });
    await transcript.getByText('Line 1.', { exact: true }).waitFor();
    await poet.set({ lines: 2 });
    await transcript.getByText('Line 1. Line 2.', { exact: true }).waitFor();
    expect(await transcript.innerText()).toContain('open for');

    await poet.set({ lines: 3 });
    await asking;
    await region(page, 'Waiting').waitFor({ state: 'detached' });
    await expect.poll(() => transcript.getByText('Line 1. Line 2. Line 3.').count()).toBe(1);
    await rowOf('poet.hang').getByText('idle').waitFor();
  });

  it('says how to opt in where a deadlock cannot be broken, even on a phone', async () => {
    const stage = stageFor('self');
    const clerk = await stage.agent('clerk', {
      execute: (turn) => {
        turn.memo.lock ??= turn.createLock();
        return turn.memo.lock(async () => {
          turn.state('working');
          return (await (await turn.connect(turn.url)).send('Countersign this')).text;
        });
      },
    });
    void stage.user(ask, { url: clerk.url, text: 'Sign this' });

    const page = await open(`${collector.url}/findings?kind=deadlock`, { viewport: { width: 390, height: 800 } });
    await rowsOf(page, 'Findings').getByRole('link').first().click();
    await page.getByText('A2ASCOPE_BREAK_DEADLOCKS=1', { exact: true }).waitFor();
    expect(await page.getByRole('list', { name: 'Ring' }).getByRole('listitem').count()).toBe(2);
    expect(await page.getByRole('button', { name: 'Break the deadlock' }).count()).toBe(0);
    expect(await overflowOf(page)).toBe(0);
  });

  it("shows an agent's instance, and its card's problems and changes", async () => {
    const stage = stageFor('card');
    const guide = await stage.agent('guide', {
      params: { mended: false },
      routes: ({ app, card, params }) =>
        app.get('/.well-known/agent-card.json', (_, response) =>
          response.json(params.mended ? { ...card, version: '2.0.0' } : { ...card, version: undefined }),
        ),
    });
    await stage.user(ask, { url: guide.url, text: 'Hello' });
    const page = await open(`${collector.url}/agents/${guide.name}`, { expected: /404/ });
    expect(await page.getByRole('list', { name: 'Problems' }).innerText()).toContain('version');
    expect(await rowsOf(page, 'Instances').innerText()).toMatch(
      new RegExp(`running.*pid ${guide.running.child.pid}`, 's'),
    );

    await guide.set({ mended: true });
    await stage.user(ask, { url: guide.url, text: 'Hello again' });
    expect(await page.getByRole('list', { name: 'Changes' }).innerText()).toMatch(/version\s+absent\s+"2\.0\.0"/);
    expect(await region(page, 'Card').innerText()).toMatch(/current.*replaced/s);
  });
});
