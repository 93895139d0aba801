import { createHmac } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { channelForUrl, createChannel } from '../../collector/src/alerts/channels/index.js';
import { safeText } from '../../collector/src/alerts/channels/text.js';
import { SECRET, smtpError, startHttpReceiver, startMailReceiver } from './channel-receivers.js';
import { alertSaying, NEVER, PUBLIC_URL, resolved, sampleAlert, sampleNotice } from './sample-notices.js';

const SENT = { outcome: 'sent' };

// These addresses are only read, never dialled.
test.each([
  ['https://hooks.slack.com/services/T0/B0/x', 'slack'],
  ['https://HOOKS.slack-gov.com/services/T0/B0/x', 'slack'],
  ['https://discord.com/api/webhooks/1/x', 'discord'],
  ['https://canary.discordapp.com/api/v10/webhooks/1/x?thread_id=2', 'discord'],
  ['https://hooks.slack.com/triggers/T0/1/x', 'webhook'],
  ['https://hooks.slack.com.example.invalid/services/x', 'webhook'],
  ['https://discord.com@example.invalid/api/webhooks/1/x', 'webhook'],
  ['nonsense', 'webhook'],
])('--webhook %s is a %s channel', (url, type) => {
  expect(channelForUrl(url, 'hook')).toEqual({ name: 'hook', type, url });
});

test('--webhook drops the ending with which Discord imitates Slack', () => {
  const url = 'https://discord.com/api/webhooks/1/x';
  expect(channelForUrl(`${url}/slack`, 'hook')).toMatchObject({ type: 'discord', url });
});

test('a cut keeps the longest run of whole characters and escapes that fits', () => {
  const escapeOne = (character: string) => character.replace('&', '&amp;');
  const characters = fc.array(fc.constantFrom('a', '&', '😀'), { maxLength: 30 });
  fc.assert(
    fc.property(characters, fc.integer({ min: 1, max: 60 }), (all, limit) => {
      const escaped = all.map(escapeOne);
      const cuts = escaped.map((_, count) => `${escaped.slice(0, count).join('')}…`);
      const best = [...cuts, escaped.join('')].findLast((text) => text.length <= limit);
      expect(safeText(all.join(''), limit, escapeOne)).toBe(best);
    }),
  );
});

describe('webhook', () => {
  test("is sent every alert of the group, in Alertmanager's format", async () => {
    const { spec, bodies, requests } = await startHttpReceiver('webhook');
    const [old, over] = [sampleAlert('<old>', { isNews: false }), resolved(sampleAlert('over'))];
    const notice = sampleNotice([old, over], 'resolved');
    await createChannel(spec).send(notice, NEVER);
    await createChannel(spec).send(sampleNotice([over], 'resolved'), NEVER);
    const shared = { description: old.cause, fix: old.fix, affected: 'travel, concierge' };
    expect(bodies()[0]).toEqual({
      ...{ version: '4', groupKey: '{}:{alertname="agent-down"}', truncatedAlerts: 0, status: 'firing' },
      ...{ receiver: 'team', groupLabels: notice.groupLabels, externalURL: PUBLIC_URL, commonAnnotations: shared },
      commonLabels: { alertname: 'agent-down', severity: 'critical' },
      alerts: [
        {
          ...{ status: 'firing', labels: old.labels, annotations: { summary: '<old> is down', ...shared } },
          ...{ startsAt: '2026-01-01T09:30:00.000Z', endsAt: '0001-01-01T00:00:00Z' },
          ...{ generatorURL: old.link, fingerprint: old.fingerprint },
        },
        expect.objectContaining({ status: 'resolved', endsAt: '2026-01-01T09:31:00.000Z' }),
      ],
    });
    expect(bodies()[1].status).toBe('resolved');
    expect(requests[0]?.headers['x-a2ascope-delivery']).toBe(notice.id);
    expect(requests[0]?.headers).not.toHaveProperty('x-a2ascope-signature');
  });

  test('signs the time and the body', async () => {
    const { spec, requests } = await startHttpReceiver('webhook');
    const before = Math.floor(Date.now() / 1000);
    const channel = createChannel({ name: 'team', type: 'webhook', url: spec.url ?? '', secret: 'key' });
    await channel.send(sampleNotice([sampleAlert('天気')]), NEVER);
    const [{ headers, json }] = requests;
    const timestamp = Number(headers['x-a2ascope-timestamp']);
    expect(timestamp).toBeGreaterThanOrEqual(before);
    expect(timestamp).toBeLessThanOrEqual(Date.now() / 1000);
    const digest = createHmac('sha256', 'key').update(`${timestamp}.${json}`).digest('hex');
    expect(headers['x-a2ascope-signature']).toBe(`sha256=${digest}`);
  });
});

test('Slack is given agent text escaped, and only where it reads no markup', async () => {
  const { spec, bodies } = await startHttpReceiver('slack');
  const alert = { ...alertSaying('<!channel> *a* & <@U1>'), link: `${PUBLIC_URL}/a?b=|>&c` };
  await createChannel(spec).send(sampleNotice([alert]), NEVER);
  const text = expect.stringMatching(/^[^<>]*&lt;!channel&gt; \*a\* &amp; &lt;@U1&gt;[^<>]*$/);
  const plain = { type: 'plain_text', text, emoji: false };
  const link = { text: `<${PUBLIC_URL}/a?b=%7C%3E&amp;c|Open in a2ascope>`, verbatim: true };
  expect(bodies()).toMatchObject([
    { text, mrkdwn: false, blocks: [{ text: plain }, { text: plain }, { elements: [link] }] },
  ]);
});

describe('Discord', () => {
  test('is given escaped text, no leave to mention, and a request to confirm', async () => {
    const { spec, bodies, requests } = await startHttpReceiver('discord');
    const alert = alertSaying('@everyone <@1> [a](b) **c** `d` \\');
    const alerts = [alert, sampleAlert('weather', { link: alert.link })];
    await createChannel({ ...spec, url: `${spec.url}?thread_id=2` }).send(sampleNotice(alerts), NEVER);
    const [{ embeds, allowed_mentions }] = bodies();
    const escaped = '\\@everyone \\<\\@1\\> \\[a\\](b) \\*\\*c\\*\\* \\`d\\` \\\\';
    expect(embeds[0].title).toContain(escaped);
    expect(embeds[0].description).toContain(`**Cause:** ${escaped}\n`);
    expect(embeds[0].url).not.toBe(embeds[1].url);
    expect(allowed_mentions).toEqual({ parse: [] });
    expect(requests[0]?.url).toBe(`/${SECRET}?thread_id=2&wait=true`);
  });

  test('is left alone after a 404, until a test gets through', async () => {
    const { spec, replies, requests } = await startHttpReceiver('discord');
    const channel = createChannel(spec);
    replies.push((reply) => reply.writeHead(404).end());
    await channel.send(sampleNotice(), NEVER);
    expect(await channel.send(sampleNotice(), NEVER)).toMatchObject({ outcome: 'refused' });
    expect(requests).toHaveLength(1);
    expect(await channel.send(sampleNotice(undefined, 'test'), NEVER)).toEqual(SENT);
    expect(await channel.send(sampleNotice(), NEVER)).toEqual(SENT);
  });
});

describe('PagerDuty', () => {
  async function start() {
    const receiver = await startHttpReceiver('pagerduty');
    const events = () => receiver.bodies().map((event) => `${event.event_action} ${event.dedup_key}`);
    return { ...receiver, events, channel: createChannel(receiver.spec) };
  }
  const [a, b, c] = ['a', 'b', 'c'].map((fingerprint) => sampleAlert(fingerprint, { fingerprint }));

  test('goes on from the event that failed', async () => {
    const { channel, events, replies, failNext } = await start();
    const notice = sampleNotice([a, resolved(b), c]);
    replies.push(undefined);
    failNext('briefly');
    expect(await channel.send(notice, NEVER)).toMatchObject({ outcome: 'retry' });
    expect(await channel.send(notice, NEVER)).toEqual(SENT);
    expect(events()).toEqual(['trigger a', 'resolve b', 'resolve b', 'trigger c']);
  });

  test('is sent the other events when it refuses one', async () => {
    const { channel, events, failNext } = await start();
    failNext('for good');
    expect(await channel.send(sampleNotice([a, resolved(b)]), NEVER)).toMatchObject({ outcome: 'refused' });
    expect(events()).toEqual(['trigger a', 'resolve b']);
  });

  test.each(['sent', 'retry'])('has a test resolved when its trigger ends in "%s"', async (outcome) => {
    const { channel, events, replies } = await start();
    if (outcome === 'retry') replies.push((reply) => reply.destroy());
    expect(await channel.send(sampleNotice([a], 'test'), NEVER)).toMatchObject({ outcome });
    expect(events()).toEqual(['trigger a2ascope-test', 'resolve a2ascope-test']);
  });

  test('is asked again to resolve a test, and the user is told if it will not', async () => {
    const { channel, events, replies, failNext } = await start();
    replies.push(undefined);
    failNext('briefly');
    failNext('for good');
    const attempt = await channel.send(sampleNotice([a], 'test'), NEVER);
    expect(attempt).toEqual({ outcome: 'refused', reason: expect.stringContaining('still open') });
    expect(events()).toEqual(['trigger a2ascope-test', 'resolve a2ascope-test', 'resolve a2ascope-test']);
  });
});

describe('email', () => {
  test('is plain text, to which agent text adds no header, recipient or command', async () => {
    const { spec, mails } = await startMailReceiver();
    const text = 'x\r\nBcc: thief@example.invalid\r\n.\r\nQUIT\r\n=?utf-8?Q?=0A?=';
    expect(await createChannel(spec).send(sampleNotice([alertSaying(text)]), NEVER)).toEqual(SENT);
    expect(mails).toMatchObject([{ to: ['ops@example.invalid'], body: expect.stringContaining('/conversations/') }]);
    const [{ headers }] = mails;
    expect(headers.map((header) => header.split(':')[0]).sort()).toEqual([
      ...['Auto-Submitted', 'Content-Transfer-Encoding', 'Content-Type', 'Date', 'From'],
      ...['MIME-Version', 'Message-ID', 'Subject', 'To'],
    ]);
    expect(headers).toContain('Content-Type: text/plain; charset=utf-8');
    expect(headers.join()).not.toContain('=?utf-8?Q?=0A');
  });

  test.each([
    ['STARTTLS', {}, 'smtp', '?tls=unverified', true],
    ['TLS from the start', { secure: true }, 'smtps', '?tls=unverified', true],
    ['no TLS, when told to', { allowInsecureAuth: true }, 'smtp', '?tls=off', false],
  ])('logs in with %s', async (_, options, scheme, query, secure) => {
    const { spec, port, mails, logins } = await startMailReceiver(options);
    const url = `${scheme}://me%40here:p%2Fw@127.0.0.1:${port}${query}`;
    expect(await createChannel({ ...spec, url }).send(sampleNotice(), NEVER)).toEqual(SENT);
    expect(logins).toEqual(['me@here p/w']);
    expect(mails).toMatchObject([{ secure }]);
  });

  test.each([
    ['an untrusted certificate', {}, /certificate is not trusted/],
    ['no STARTTLS', { disabledCommands: ['STARTTLS'], allowInsecureAuth: true }, /at STARTTLS/],
  ])('keeps its password from a server with %s', async (_, options, reason) => {
    const { spec, port, logins } = await startMailReceiver(options);
    const channel = createChannel({ ...spec, url: `smtp://me:${SECRET}@127.0.0.1:${port}` });
    expect(await channel.send(sampleNotice(), NEVER)).toMatchObject({ reason: expect.stringMatching(reason) });
    expect(logins).toEqual([]);
  });

  test('takes a wrong password for a refusal', async () => {
    const { spec } = await startMailReceiver({ onAuth: (_auth, _session, done) => done(smtpError(535)) });
    const attempt = await createChannel(spec).send(sampleNotice(), NEVER);
    expect(attempt).toEqual({ outcome: 'refused', reason: 'SMTP 535 at login' });
  });

  test('tries again only for the recipients that were put off', async () => {
    const verdicts = [undefined, smtpError(450)];
    const { spec, mails } = await startMailReceiver({ onRcptTo: (_to, _session, done) => done(verdicts.shift()) });
    const to = ['A <a@example.invalid>', 'b@example.invalid'];
    const channel = createChannel({ name: 'mail', type: 'email', url: spec.url ?? '', from: 'c@example.invalid', to });
    const notice = sampleNotice();
    expect(await channel.send(notice, NEVER)).toEqual({ outcome: 'retry', reason: 'SMTP 450 for some recipients' });
    expect(await channel.send(notice, NEVER)).toEqual(SENT);
    expect(mails.map((mail) => mail.to)).toEqual([['a@example.invalid'], ['b@example.invalid']]);
    const [first, second] = mails.map(({ headers }) => headers.find((header) => header.startsWith('Message-ID')));
    expect(second).toBe(first);
  });
});
