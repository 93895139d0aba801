import { expect } from 'vitest';
import { describeExample, linesOf } from './example.js';

describeExample('no-framework', (check) => {
  check('envelopes are calls, and a callback is no fault', [], async (run) => {
    await run.expectFindings([]);
    const [conversation, ...others] = await run.conversations();
    expect(others).toEqual([]);
    expect(conversation).toMatchObject({
      status: 'completed',
      agents: ['orders', 'inventory'],
      roots: [{ agent: 'orders', name: 'POST /order', httpStatus: 200 }],
      usage: { modelCalls: 0 },
    });
    expect(linesOf(conversation)).toEqual(['orders → inventory SendMessage', 'inventory → orders SendMessage']);
    const [reserve, callback] = conversation.calls;
    expect(callback).toMatchObject({ parentId: reserve.id, binding: 'CUSTOM', seenBy: ['client', 'server'] });
    expect(
      conversation.steps.filter(({ callId }) => callId === reserve.id).flatMap(({ parts }) => parts),
    ).toMatchObject([
      { data: { action: 'reserve', payload: { item: 'hinge', quantity: 3 } } },
      { data: { reserved: 3, ships: 'today' } },
    ]);
  });

  check('with one worker each, the callback is a deadlock', ['--fault', 'deadlock'], async (run) => {
    await run.expectFindings([{ kind: 'deadlock', status: 'open', confidence: 'confirmed', agent: 'inventory' }]);
    expect(linesOf((await run.conversations())[0])).toEqual([
      'orders → inventory SendMessage open',
      'inventory → orders SendMessage open',
    ]);
  });
});
