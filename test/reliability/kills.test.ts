import { expect, test } from 'vitest';
import { runKills } from '../../bench/reliability/kill-run.js';
import { post } from '../support/otlp-json.js';
import { collectorFor, newFolder, talk } from './staging.js';

test('SIGKILL under load loses nothing, and changes no conversation, count or alert', {
  timeout: 240_000,
}, async () => {
  const { acknowledged, stored, integrity, expected, actual, retried } = await runKills(3, 1);
  expect(retried).toBeGreaterThan(0);
  expect([stored, integrity]).toEqual([acknowledged, 'ok']);
  expect(expected.alerts).toContain('agent-down,mortal-1,firing');
  expect(actual).toEqual(expected);
});

test('SIGTERM under load ends it cleanly, with exactly what it acknowledged stored', async () => {
  const data = newFolder();
  const first = await collectorFor({ data });
  let acknowledged = 0;
  const statusOfNext = () =>
    post(first.url, talk()).then(
      ({ status }) => status,
      () => undefined,
    );
  const lanes = Array.from({ length: 8 }, async () => {
    while ((await statusOfNext()) === 200) acknowledged++;
  });
  await expect.poll(() => acknowledged).toBeGreaterThan(20);
  await Promise.all([first.stop('SIGTERM'), ...lanes]);
  expect(await first.running.exited).toEqual({ code: 0, signal: null });
  expect((await (await collectorFor({ data })).get('/status')).spans).toBe(acknowledged * 6);
});
