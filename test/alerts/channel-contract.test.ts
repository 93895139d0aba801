import { describe, expect, test } from 'vitest';
import { createChannel } from '../../collector/src/alerts/channels/index.js';
import { freePort } from '../support/processes.js';
import { HTTP_TYPES } from './channel-limits.js';
import { SECRET, specOf, startHttpReceiver, startReceiver, startSilentServer } from './channel-receivers.js';
import { alertSaying, NEVER, PUBLIC_URL, resolved, sampleAlert, sampleNotice } from './sample-notices.js';

const SENT = { outcome: 'sent' };
const NO_SECRET = expect.not.stringMatching(/s3cret|127\.0\.0\.1/);

describe.each([...HTTP_TYPES, 'email'] as const)('%s', (type) => {
  test('gives the agent, the cause, since when, the callers, the fix and the link', async () => {
    const receiver = await startReceiver(type);
    const alert = sampleAlert();
    const channel = createChannel(receiver.spec);
    expect(await channel.send(sampleNotice([alert]), NEVER)).toEqual(SENT);
    for (const fact of ['weather', alert.cause, 'travel', 'concierge', alert.fix, alert.link])
      expect(receiver.said()).toContain(fact);
    expect(receiver.said()).toMatch(/2026-01-01.09:30:00/);
    expect(await channel.send(sampleNotice([resolved(alert)], 'resolved'), NEVER)).toEqual(SENT);
    expect(receiver.said()).toMatch(type === 'pagerduty' ? /^resolve$/m : /2026-01-01.09:31:00/);
  });

  test('keeps within the limits, however long or many the alerts', async () => {
    const receiver = await startReceiver(type);
    const channel = createChannel(receiver.spec);
    const long = ['x', '&', '*', '😀', '"\\', '天'].map((unit) => ({
      ...alertSaying(unit.repeat(20_000)),
      link: `${PUBLIC_URL}/agents/${'%E5'.repeat(2000)}`,
    }));
    const many = Array.from({ length: 60 }, (_, index) => sampleAlert(`agent-${index}`));
    const bare = sampleAlert('', { agent: null, title: '', cause: '\n', fix: '', affected: [] });
    for (const alerts of [...long.map((alert) => [alert]), long, many, [bare]]) {
      const attempt = await channel.send(sampleNotice(alerts), NEVER);
      expect(receiver.breaches).toEqual([]);
      expect(attempt).toEqual(SENT);
    }
    expect(receiver.said()).not.toMatch(/\p{Cs}|\uFFFD/u);
  });

  test('asks for a retry after a passing fault, and the retry gets through', async () => {
    const receiver = await startReceiver(type);
    const [channel, notice] = [createChannel(receiver.spec), sampleNotice()];
    receiver.failNext('briefly');
    expect(await channel.send(notice, NEVER)).toEqual({ outcome: 'retry', reason: NO_SECRET });
    expect(await channel.send(notice, NEVER)).toEqual(SENT);
  });

  test('takes no for an answer', async () => {
    const receiver = await startReceiver(type);
    receiver.failNext('for good');
    const reason = type === 'email' ? 'SMTP 554 at the message' : 'HTTP 403 Forbidden';
    expect(await createChannel(receiver.spec).send(sampleNotice(), NEVER)).toEqual({ outcome: 'refused', reason });
  });

  test('asks for a retry when nothing listens', async () => {
    const attempt = await createChannel(specOf(type, await freePort())).send(sampleNotice(), NEVER);
    expect(attempt).toEqual({ outcome: 'retry', reason: 'The connection failed (ECONNREFUSED)' });
  });

  test('gives up on a server that says nothing', async () => {
    const { port } = await startSilentServer();
    const attempt = await createChannel(specOf(type, port), 50).send(sampleNotice(), NEVER);
    expect(attempt).toEqual({ outcome: 'retry', reason: 'No answer in 50 ms' });
  });

  test('hangs up when it is stopped', async () => {
    const { port, sockets } = await startSilentServer();
    const stop = new AbortController();
    const attempt = createChannel(specOf(type, port), 600_000).send(sampleNotice(), stop.signal);
    await expect.poll(() => sockets.size).toBe(1);
    const [socket] = sockets;
    stop.abort();
    expect(await attempt).toEqual({ outcome: 'retry', reason: 'The collector was stopping' });
    await expect.poll(() => socket?.closed).toBe(true);
  });

  test('refuses an address that is none, without repeating it', async () => {
    for (const url of [`http://[${SECRET}`, `data:,${SECRET}`]) {
      const attempt = await createChannel({ ...specOf(type, 0), url }).send(sampleNotice(), NEVER);
      expect(attempt).toEqual({ outcome: 'refused', reason: NO_SECRET });
    }
  });
});

describe.each(HTTP_TYPES)('%s over HTTP', (type) => {
  const date = 'Thu, 01 Jan 2026 09:30:00 GMT';

  test.each([
    [408, {}, '', undefined],
    [500, {}, '', undefined],
    [503, { 'retry-after': '7' }, '', 7000],
    [503, { 'retry-after': 'soon' }, '', undefined],
    [429, { 'retry-after': '2' }, 'slow down', 2000],
    [429, { 'retry-after': 'Thu, 01 Jan 2026 09:30:45 GMT', date }, '', 45_000],
    [429, { 'retry-after': 'Thu, 01 Jan 2026 09:00:00 GMT', date }, '', 0],
    [429, { 'retry-after': '2' }, '{"retry_after":1.25}', 1250],
    [429, { 'retry-after': '99999999999' }, 'null', 3_600_000],
    [429, {}, '', type === 'pagerduty' ? 60_000 : undefined],
  ])('retries %i with %j and %j after %s ms', async (status, headers, body, afterMs) => {
    const { spec, replies } = await startHttpReceiver(type);
    replies.push((reply) => reply.writeHead(status, headers).end(body));
    const attempt = await createChannel(spec).send(sampleNotice(), NEVER);
    expect(attempt).toEqual({ outcome: 'retry', reason: expect.stringContaining(`HTTP ${status}`), afterMs });
  });

  test.each([301, 307, 400, 404, 410])('takes %i for a refusal, and goes nowhere else', async (status) => {
    const { spec, replies, requests } = await startHttpReceiver(type);
    replies.push((reply) => reply.writeHead(status, { location: `/elsewhere/${SECRET}` }).end());
    expect(await createChannel(spec).send(sampleNotice(), NEVER)).toEqual({ outcome: 'refused', reason: NO_SECRET });
    expect(requests).toHaveLength(1);
  });

  test.each([
    [200, 'sent'],
    [429, 'retry'],
  ])('does not read an endless %i to its end', async (status, outcome) => {
    const { spec, replies } = await startHttpReceiver(type);
    let isClosed = false;
    replies.push((reply) => {
      reply.on('close', () => {
        isClosed = true;
      });
      reply.writeHead(status).write(' '.repeat(100_000));
    });
    expect(await createChannel(spec, 600_000).send(sampleNotice(), NEVER)).toMatchObject({ outcome });
    await expect.poll(() => isClosed).toBe(true);
  });

  test('sends the credentials in its address as Basic auth', async () => {
    const { spec, port, requests } = await startHttpReceiver(type);
    const url = `http://me:p%40ss%3A100%@127.0.0.1:${port}/`;
    expect(await createChannel({ ...spec, url }).send(sampleNotice(), NEVER)).toEqual(SENT);
    expect(requests[0]?.headers.authorization).toBe(`Basic ${btoa('me:p@ss:100%')}`);
  });
});

describe.each(['slack', 'discord', 'email', 'pagerduty'] as const)('%s, which people read', (type) => {
  async function saidOf(...notice: Parameters<typeof sampleNotice>) {
    const receiver = await startReceiver(type);
    expect(await createChannel(receiver.spec).send(sampleNotice(...notice), NEVER)).toEqual(SENT);
    return receiver.said();
  }

  test('shows only the news', async () => {
    const said = await saidOf([sampleAlert('stale', { isNews: false }), sampleAlert('fresh')]);
    expect(said).toContain('fresh is down');
    expect(said).not.toContain('stale');
  });

  test('lets agent text hold no link, line break or change of direction', async () => {
    const said = await saidOf([alertSaying('https://evil.invalid www.evil.invalid evil.invalid/x\r\nFix: \u202Epay')]);
    expect(said).toContain('evil');
    expect(said).not.toMatch(/:\/\/evil|www\.evil|evil\.invalid\/|^Fix: pay|\u202E/m);
  });

  test('marks a cut', async () => {
    expect(await saidOf([sampleAlert('weather', { cause: 'long '.repeat(1000) })])).toMatch(/long[ a-z]*…/);
  });

  if (type === 'pagerduty') return;

  test('repeats what is firing in a reminder', async () => {
    expect(await saidOf([sampleAlert('weather', { isNews: false })], 'reminder')).toContain('Still firing');
  });

  test('shows the gravest alerts, and counts those that do not fit', async () => {
    const mild = Array.from({ length: 59 }, (_, index) => sampleAlert(`mild-${index}`, { severity: 'warning' }));
    const said = await saidOf([...mild, sampleAlert('grave')]);
    expect(said).toContain('grave is down');
    expect(said).toContain(`${type === 'email' ? 10 : 50} more alerts did not fit`);
    expect(said).toContain(`${PUBLIC_URL}/alerts`);
  });
});
