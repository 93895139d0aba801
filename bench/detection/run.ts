/**
 * Sets off the demo's faults, one after another and beside its ordinary traffic, against a collector with its default
 * settings, and times each from the fault to its finding and its page. Exits 1 if one is not named.
 */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { cpus } from 'node:os';
import { json } from 'node:stream/consumers';
import { setTimeout as pause } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { Agent } from '../../collector/src/api/schemas/agents.js';
import type { Conversation } from '../../collector/src/api/schemas/conversations.js';
import type { Finding } from '../../collector/src/api/schemas/findings.js';
import { addTo, largest } from '../../collector/src/model/collections.js';
import { cliPath, launch, tempDir } from '../../test/support/processes.js';

const PATIENCE_MS = 60_000;
const REFUSALS = ['card-unreachable-url', 'auth-failure', 'rate-limited', 'context-overflow'];

interface Page {
  atMs: number;
  status: string;
  commonLabels: Record<string, string>;
}

const timesMs = new Map<string, number[]>();
const note = (what: string, fromMs: number, toMs: number): void => addTo(timesMs, what, toMs - fromMs);

/** Returns what `look` found, and when it first did. */
async function until<Found>(
  what: string,
  look: () => Promise<Found | undefined> | Found | undefined,
): Promise<[Found, number]> {
  for (const deadlineMs = Date.now() + PATIENCE_MS; Date.now() < deadlineMs; await pause(100)) {
    const found = await look();
    if (found) return [found, Date.now()];
  }
  throw new Error(`Gave up waiting for ${what}`);
}

async function play(url: string, pages: Page[]): Promise<void> {
  const get = async <Reply>(path: string): Promise<Reply> =>
    (await fetch(`${url}/api/v1${path}`)).json() as Promise<Reply>;
  const post = (path: string): Promise<Response> => fetch(`${url}/api/v1${path}`, { method: 'POST' });
  const instanceOf = async (agent: string) => (await get<Partial<Agent>>(`/agents/${agent}`)).instances?.[0];
  const findingOf = (kind: string, agent = '') =>
    until(kind, async () =>
      (await get<{ items: Finding[] }>(`/findings?kind=${kind}&agent=${agent}`)).items.find(
        ({ evidence }) => agent || evidence.length > 0,
      ),
    );
  const pagedMs = async (status: string, alertname: string, agent: string | null): Promise<number> => {
    const fits = (page: Page): boolean =>
      page.status === status && page.commonLabels.alertname === alertname && page.commonLabels.agent === agent;
    return (await until(`the ${status} page of ${alertname}`, () => pages.find(fits)))[0].atMs;
  };
  const callsOf = async ({ evidence }: Finding) => {
    const { calls } = await get<Conversation>(`/conversations/${evidence[0]?.traceId}`);
    return calls.filter(({ id }) => evidence.some(({ callId }) => callId === id));
  };
  await until('the demo', async () => (await get<{ items: unknown[] }>('/demo/faults')).items[0]);

  await post('/demo/faults/deadlock');
  const [hanging, shownMs] = await until('a wait', async () => {
    const [conversation] = (await get<{ items: { id: string }[] }>('/conversations?agent=booking')).items;
    return (
      conversation && (await get<Conversation>(`/conversations/${conversation.id}`)).calls.find((call) => call.waiting)
    );
  });
  note('A call that hangs is listed, from its start', Date.parse(hanging.startedAt), shownMs);
  const [deadlock, foundMs] = await findingOf('deadlock');
  const closedMs = largest((deadlock.ring ?? []).map(({ waitingSince }) => Date.parse(waitingSince)));
  note("`deadlock`, from the ring's closing", closedMs, foundMs);
  note("Its page, from the ring's closing", closedMs, await pagedMs('firing', 'deadlock', deadlock.agent));
  const brokenMs = Date.now();
  await post(`/findings/${deadlock.id}/break`);

  await post('/demo/faults/agent-down');
  const [, reportedMs] = await findingOf('agent-down', 'ticketing');
  note(
    '`agent-down` under `run`, from its report of the exit',
    Date.parse((await instanceOf('ticketing'))?.lastHeardAt ?? ''),
    reportedMs,
  );

  await post('/demo/faults/delegation-loop');
  const [loop, loopMs] = await findingOf('delegation-loop');
  const loopStart = (await callsOf(loop)).find(({ id }) => id === loop.evidence[0]?.callId)?.startedAt;
  note('`delegation-loop`, from the first call that went back', Date.parse(loopStart ?? ''), loopMs);

  for (const kind of REFUSALS) {
    await post(`/demo/faults/${kind}`);
    const [finding, atMs] = await findingOf(kind);
    const failed = (await callsOf(finding)).find(({ id }) => id === finding.evidence[0]?.callId);
    note(`\`${kind}\`, from the failed call`, Date.parse(failed?.startedAt ?? '') + (failed?.durationMs ?? 0), atMs);
  }

  // The demo starts concierge with the preload alone, so only its heartbeats can tell.
  process.kill((await instanceOf('concierge'))?.pid as number, 'SIGKILL');
  const killedMs = Date.now();
  note('`agent-down` without `run`, from SIGKILL', killedMs, (await findingOf('agent-down', 'concierge'))[1]);
  note('Its page, from SIGKILL', killedMs, await pagedMs('firing', 'agent-down', 'concierge'));

  note("The deadlock's resolve, from pressing Break", brokenMs, await pagedMs('resolved', 'deadlock', deadlock.agent));
  const resolvedMs = await pagedMs('resolved', 'agent-down', 'ticketing');
  note(
    "A death's resolve, from the new process's start",
    Date.parse((await instanceOf('ticketing'))?.startedAt ?? ''),
    resolvedMs,
  );
}

async function runOnce(): Promise<void> {
  const pages: Page[] = [];
  const receiver = createServer(async (request, response) => {
    pages.push({ atMs: Date.now(), ...((await json(request)) as Omit<Page, 'atMs'>) });
    response.end();
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const data = tempDir();
  const webhook = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  const demo = launch(process.execPath, [cliPath, 'demo', '--port', '0', '--data', data.path, '--webhook', webhook], {
    cwd: data.path,
  });
  try {
    await play((await demo.waitFor(/http:\/\/127\.0\.0\.1:\d+(?=\s)/))[0], pages);
  } finally {
    await demo.stop();
    receiver.close();
    data.remove();
  }
}

const runs = Number(parseArgs({ options: { runs: { type: 'string', default: '5' } } }).values.runs);
if (!Number.isInteger(runs) || runs < 1) throw new Error('--runs must be a whole number from 1');
for (let run = 0; run < runs; run++) await runOnce();

const seconds = (ms = Number.NaN): string => `${(ms / 1000).toFixed(1)} s`;
console.log(
  `${runs} runs on ${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}\n\n| Time to | Median | Slowest |\n|---|---|---|`,
);
for (const [what, times] of timesMs) {
  times.sort((a, b) => a - b);
  console.log(`| ${what} | ${seconds(times[times.length >> 1])} | ${seconds(times.at(-1))} |`);
}
