import { expect, test } from 'vitest';
import { openTimeline, user, webhook } from './timeline.js';

const rules = [{ name: 'busy', type: 'calls' as const, above: 0, window: '30s', keep_firing_for: '0', urgent: true }];
const BOTH = ['firing: weather has too many calls', 'resolved: weather has too many calls'];

async function firing(channels = [webhook('ops')]) {
  const timeline = await openTimeline({ rules, channels });
  await timeline.ask(user, { name: 'weather' });
  const channel = async (name = 'ops') =>
    (await timeline.pipeline.query('findChannels', {})).items.find((item) => item.name === name);
  return {
    ...timeline,
    channel,
    deliveries: async () => (await timeline.pipeline.query('findDeliveries', {})).items.reverse(),
  };
}

test('a failed delivery backs off, honours Retry-After, shows as failing, and keeps its place ahead of the resolve', async () => {
  const timeline = await firing();
  const attempts: number[] = [];
  timeline.answers.set('ops', () => {
    attempts.push(timeline.now() / 1000);
    return attempts.length > 4
      ? { outcome: 'sent' }
      : { outcome: 'retry', reason: 'HTTP 429', afterMs: attempts.length === 4 ? 45_000 : undefined };
  });
  await timeline.pass(50);
  expect(await timeline.channel()).toMatchObject({
    status: 'failing',
    lastError: 'HTTP 429',
    waiting: 2,
    failedAttempts: 4,
  });
  await timeline.pass(10);
  expect(attempts.slice(1, 5).map((at, index) => at - attempts[index])).toEqual([1, 2, 4, 45]);
  expect(timeline.told()).toEqual(BOTH);
  expect(await timeline.channel()).toMatchObject({ status: 'ok', lastError: null, waiting: 0, sent: 2 });
  expect(await timeline.deliveries()).toMatchObject([
    { status: 'sent', attempts: 5 },
    { status: 'sent', attempts: 1 },
  ]);
});

test('a channel that hangs or refuses holds up no other', async () => {
  const timeline = await firing([webhook('hanging'), webhook('refusing'), webhook('ops')]);
  timeline.answers.set('hanging', () => new Promise(() => {}));
  timeline.answers.set('refusing', () => ({ outcome: 'refused', reason: 'HTTP 404' }));
  await timeline.pass(50);
  expect(timeline.told()).toEqual(BOTH);
  expect(await timeline.channel('refusing')).toMatchObject({ status: 'failing', waiting: 0, failedAttempts: 1 });
});

test('a page that was refused goes out once its channel is mended', async () => {
  const timeline = await firing();
  timeline.answers.set('ops', () => ({ outcome: 'refused', reason: 'HTTP 404' }));
  await timeline.pass(10);
  timeline.answers.clear();
  await timeline.alerter().configure(timeline.alerter().settings);
  await timeline.pass(40);
  expect(timeline.told()).toEqual(BOTH);
  expect(await timeline.deliveries()).toMatchObject([{ status: 'failed' }, { status: 'sent' }, { status: 'sent' }]);
});

test('a restart loses no page that was waiting, and announces no alert again', async () => {
  const timeline = await firing([webhook('ops'), webhook('late')]);
  timeline.answers.set('late', () => ({ outcome: 'retry', reason: 'ECONNREFUSED' }));
  await timeline.pass(5);
  await timeline.restart(5);
  timeline.answers.clear();
  await timeline.pass(5);
  await timeline.restart(5);
  await timeline.pass(40);
  expect([timeline.told('ops'), timeline.told('late')]).toEqual([BOTH, BOTH]);
  expect(await timeline.alerts()).toHaveLength(1);
});

test('a receiver that forgets is told again every minute, which stays out of the log', async () => {
  const timeline = await firing([webhook('ops', { type: 'alertmanager' })]);
  await timeline.pass(130, (second) => second % 10 === 0 && timeline.ask(user, { name: 'weather' }));
  expect(timeline.sent.map(({ reason }) => reason)).toEqual(['firing', 'reminder', 'reminder']);
  expect(await timeline.deliveries()).toHaveLength(1);
});
