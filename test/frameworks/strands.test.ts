import { expect } from 'vitest';
import { checkDeadlock, checkEachSetUp, describeExample, lanesOf, linesOf } from './example.js';

describeExample('strands', (check) => {
  checkEachSetUp(check, ['plain'], async (run) => {
    await run.expectFindings([]);
    const [conversation, ...others] = await run.conversations();
    expect(others).toEqual([]);
    expect(conversation).toMatchObject({
      status: 'completed',
      title: 'What should I pack for Lisbon?',
      agents: ['travel', 'weather'],
      roots: [{ agent: 'travel', name: 'POST /prompt', httpStatus: 200 }],
    });
    expect(linesOf(conversation)).toEqual([
      'travel → weather GetAgentCard',
      'travel → weather SendStreamingMessage completed',
    ]);
    expect(lanesOf(conversation)).toEqual({});
    run.expectUsage(conversation, { travel: 'gpt-4o-mini', weather: 'gpt-4o-mini' });
    expect(await run.workOf('travel', conversation)).toEqual({ chat: 2, 'execute_tool ask_agent': 1 });
    expect(await run.workOf('weather', conversation)).toEqual({
      chat: 2,
      'execute_tool get_forecast': 1,
      'MCP send tools/call get_forecast': 1,
    });
  });

  const wrongCard = { kind: 'card-unreachable-url', confidence: 'confirmed', agent: 'weather' };
  const strayed = (words: string) => ({
    ...{ kind: 'unadvertised-target', status: 'open', confidence: 'confirmed', agent: 'travel' },
    summary: expect.stringContaining(words),
  });

  check('a card with a wrong address', ['--fault', 'wrong-card-address'], (run) =>
    run.expectFindings([{ ...wrongCard, status: 'open' }]),
  );
  check('an address that a corrected card has dropped', ['--fault', 'stale-address'], (run) =>
    run.expectFindings([wrongCard, strayed('still called the old address')]),
  );
  check('an address that the model made up', ['--fault', 'guessed-address'], (run) =>
    run.expectFindings([strayed('which no card has ever held')]),
  );
  checkDeadlock(check, 'execute_tool ask_colleague');
});
