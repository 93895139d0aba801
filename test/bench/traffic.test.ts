import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { send } from '../../bench/performance/send.js';
import { type OtlpRequest, traffic } from '../../bench/performance/traffic.js';
import { readRequests, writeRequests } from '../../bench/performance/traffic-file.js';
import { startCollector } from '../support/collector.js';
import { tempDir } from '../support/processes.js';

function digest(requests: Iterable<OtlpRequest>): string {
  const hash = createHash('sha256');
  for (const { body, ...head } of requests) hash.update(JSON.stringify(head)).update(body);
  return hash.digest('hex');
}

test('a seed gives the same bytes each time, and from a file', () => {
  const options = { spans: 300, seed: 5, startMs: Date.UTC(2026, 0, 1) };
  const scratch = tempDir();
  onTestFinished(scratch.remove);
  const file = join(scratch.path, 'requests');
  writeRequests(file, traffic(options));

  expect(digest(readRequests(file))).toBe(digest(traffic(options)));
  expect(digest(traffic({ ...options, seed: 6 }))).not.toBe(digest(traffic(options)));
});

test.concurrent.for([
  { mix: 'spans', spans: 1000 },
  { mix: 'sdk', spans: 100 },
] as const)(
  'the $mix mix is stored whole, can be searched and raises no finding',
  async (options, { expect, onTestFinished }) => {
    const collector = await startCollector();
    onTestFinished(() => collector.stop());

    const sent = await send(collector.url, traffic(options));
    await vi.waitUntil(() => collector.get('/status').then(({ backlog, judging }) => backlog + judging === 0), 40_000);

    expect(sent.spans).toBeGreaterThanOrEqual(options.spans);
    expect(await collector.get('/status')).toMatchObject({ spans: sent.spans });
    expect((await collector.get('/findings')).items).toEqual([]);
    const { items } = await collector.get('/conversations?limit=1000');
    expect(new Set(items.map(({ status }) => status))).toEqual(new Set(['completed']));
    const [{ traceId, rareWord, phrase }] = sent.samples;
    const { id } = await collector.get(`/conversations/${traceId}`);
    const found = await collector.get(`/conversations?q=${encodeURIComponent(`${rareWord} "${phrase}"`)}`);
    expect(found.items).toMatchObject([{ id }]);
  },
);
