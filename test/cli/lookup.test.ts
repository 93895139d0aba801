import { expect, test } from 'vitest';
import { openPipeline } from '../collector/pipeline.js';
import { call } from '../support/telemetry.js';

const [from, to] = [{ name: 'user' }, { name: 'weather' }];

test('any id, or the start of one, leads to its conversation', async () => {
  const pipeline = openPipeline();
  const ids = { taskId: '7c9e6679-7425-40de-944b-e07fc1f90ae7', contextId: 'Chat/42', messageId: 'msg_first' };
  const first = call({ from, to, at: 0, ...ids, state: 'completed', text: 'One' });
  const laterTurn = call({ from, to, at: 500, contextId: ids.contextId, taskId: 'again', state: 'failed' });
  const other = call({
    from,
    to,
    at: 900,
    taskId: 'task-1',
    state: 'completed',
    text: 'Two, about 7c9e6679 and Chat/42',
  });
  const longer = call({ from, to, at: 950, taskId: 'task-10', state: 'completed', text: 'Three' });
  await pipeline.send(first.spans, laterTurn.spans, other.spans, longer.spans);
  const [finding] = (await pipeline.verdicts()).findings;
  const titles = async (id: string) => (await pipeline.query('lookUp', id)).items.map(({ title }) => title);

  const { traceId, spanId } = first.client;
  for (const id of [
    ...[traceId, traceId.slice(0, 7), traceId.toUpperCase(), laterTurn.client.traceId.slice(0, 7)],
    ...[ids.taskId, '7c9e66', '7c9e6679-', '7c9e6679-74', 'Chat/4', 'msg_f', ` ${ids.messageId}\n`, finding.id],
    ...[`${traceId}-${spanId}`, `00-${traceId}-${spanId}-01`, `http://127.0.0.1:4318/conversations/${traceId}?call=1`],
  ]) {
    expect(await titles(id), id).toEqual(['One']);
  }
  expect(await titles('task-1'), 'a whole id wins over a start').toEqual(['Two, about 7c9e6679 and Chat/42']);
  expect(await titles('task-')).toHaveLength(2);
  for (const id of ['7425-40de', 'Three', '"', '*', 'f'.repeat(32)]) expect(await titles(id), id).toEqual([]);
});

test('an id that very many share is said to have more', async () => {
  const pipeline = openPipeline();
  await pipeline.send(...Array.from({ length: 12 }, (_, at) => call({ from, to, at, messageId: `same-${at}` }).spans));
  const { items, cutShort } = await pipeline.query('lookUp', 'same');
  expect([items.length, cutShort]).toEqual([10, true]);
});
