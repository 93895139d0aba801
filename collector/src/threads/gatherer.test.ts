import { expect, onTestFinished, test, vi } from 'vitest';
import { Gatherer } from './gatherer.js';

const NONE = { count: 0, reason: '' };
const requestOf = (...names: string[]) => ({
  batch: { spans: names.map((name) => ({ name })), logs: [], metrics: [] },
  refusals: NONE,
});

function gathering(keep = async (decoded) => decoded, gapMs = 0) {
  const commits: string[] = [];
  const gatherer = new Gatherer((decoded) => {
    commits.push(decoded.batch.spans.map(({ name }) => name).join(''));
    return keep(decoded);
  }, gapMs);
  const send = (...requests) => Promise.allSettled(requests.map((request) => gatherer.keep(request)));
  return { commits, send };
}

test('requests that wait together share a commit, and each hears of its own refusals', async () => {
  const { commits, send } = gathering(async ({ batch }) => ({
    batch: { ...batch, spans: batch.spans.filter(({ name }) => name !== 'x') },
    refusals: { count: 1, reason: 'no room' },
  }));
  const damaged = { ...requestOf('d'), refusals: { count: 2, reason: 'no id' } };
  expect(await send(requestOf('a'), requestOf('b', 'x'), damaged)).toMatchObject([
    { value: requestOf('a') },
    { value: { ...requestOf('b'), refusals: { count: 1, reason: 'no room' } } },
    { value: damaged },
  ]);
  expect(commits).toEqual(['abxd']);
});

test('a request that cannot be stored costs the others nothing', async () => {
  const { commits, send } = gathering(async (decoded) => {
    if (decoded.batch.spans.some(({ name }) => name === 'x')) throw new RangeError('too deep');
    return decoded;
  });
  const outcomes = await send(requestOf('a'), requestOf('x'), requestOf('b'));
  expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
  expect(commits).toEqual(['axb', 'a', 'x', 'b']);
});

test('a fault of the store fails all that wait behind it, and not the next request', async () => {
  let late: Promise<unknown> | undefined;
  const { commits, send } = gathering(async (decoded) => {
    if (late) return decoded;
    late = send(requestOf('b'));
    throw Object.assign(new Error('full'), { code: 'SQLITE_FULL' });
  });
  expect([await send(requestOf('a')), await late]).toMatchObject(Array(2).fill([{ status: 'rejected' }]));
  expect(await send(requestOf('c'))).toMatchObject([{ status: 'fulfilled' }]);
  expect(commits).toEqual(['a', 'c']);
});

test('small requests wait out the gap together, and a large one does not', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const { commits, send } = gathering(undefined, 100);
  await send(requestOf('a'));
  const first = send(requestOf('b'));
  await new Promise(setImmediate);
  const second = send(requestOf('c'));
  vi.advanceTimersByTime(100);
  await Promise.all([first, second]);
  await send(requestOf(...Array(2000).fill('')));
  expect(commits).toEqual(['a', 'bc', '']);
});
