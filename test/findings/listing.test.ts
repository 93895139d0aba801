import { expect, test } from 'vitest';
import { setMuted } from '../../collector/src/api/actions/findings.js';
import { openPipeline } from '../collector/pipeline.js';
import { call } from '../support/telemetry.js';

const [user, weather, maps] = [{ name: 'user' }, { name: 'weather' }, { name: 'maps' }];
const ask = (to, at: number, state = 'failed') =>
  call({ from: user, to, at, taskId: `t${at}`, text: `Question ${at}`, state }).spans;

test('the same fault in 500 conversations is one row, which a later success resolves', async () => {
  const pipeline = openPipeline();
  await pipeline.send(...Array.from({ length: 500 }, (_, index) => ask(weather, index)));
  await pipeline.verdicts();
  await pipeline.send(ask(maps, 600));
  await pipeline.verdicts();
  const rows = async (query = {}) => (await pipeline.query('findFindings', { agent: 'weather', ...query })).items;
  const [row, ...others] = await rows();
  expect([row, others]).toMatchObject([
    { kind: 'task-failed', count: 500, openCount: 500, examples: { length: 5 } },
    [],
  ]);
  expect((await pipeline.query('getConversation', row.examples[0].conversationId)).findings).toMatchObject([
    { id: row.examples[0].findingId },
  ]);
  expect(await rows({ agent: undefined, sameAs: row.id, grouped: false, limit: 1000 })).toHaveLength(500);

  await pipeline.tick(Date.now() + 60_000);
  await pipeline.send(ask(weather, 700, 'completed'));
  await pipeline.verdicts();
  expect(await rows({ agent: undefined })).toMatchObject([
    { agent: 'maps', status: 'open' },
    { agent: 'weather', status: 'resolved', count: 500, openCount: 0 },
  ]);
});

test('a mute hides a kind for one agent, and keeps the finding', async () => {
  const pipeline = openPipeline();
  await pipeline.send(ask(weather, 0), ask(maps, 1));
  await pipeline.verdicts();
  const agents = async (query = {}) =>
    (await pipeline.query('findFindings', query)).items.map(({ agent }) => agent).sort();
  const mute = { kind: 'task-failed', agent: 'weather' } as const;
  await setMuted(pipeline, mute, true);
  expect([await agents(), await agents({ muted: true })]).toEqual([['maps'], ['maps', 'weather']]);
  expect((await pipeline.query('findConversations', { finding: 'task-failed' })).items).toMatchObject([
    { agents: ['user', 'maps'] },
  ]);
  expect(await pipeline.query('getAgent', 'weather', {})).toMatchObject({ openFindings: 0 });
  await setMuted(pipeline, mute, false);
  expect(await agents()).toEqual(['maps', 'weather']);
});

test('a threshold from the configuration changes a verdict', async () => {
  const attempts = [0, 200, 400].flatMap(
    (at) =>
      call({ from: user, to: weather, at, messageId: 'm', error: { layer: 'connection', type: 'ECONNREFUSED' } }).spans,
  );
  const kinds = async (thresholds) => {
    const pipeline = openPipeline({ thresholds });
    await pipeline.send(attempts);
    return (await pipeline.verdicts()).findings.map(({ kind }) => kind).sort();
  };
  expect(await kinds({})).toEqual(['agent-unreachable']);
  expect(await kinds({ 'retry-storm': { retries: 2 } })).toEqual(['agent-unreachable', 'retry-storm']);
});
