import { expect } from 'vitest';
import { checkDeadlock, checkEachSetUp, describeExample, lanesOf, linesOf } from './example.js';

const AGENTS = ['critic', 'facts', 'newsroom', 'quotes', 'writer'];

describeExample('adk', (check) => {
  checkEachSetUp(check, ['plain'], async (run) => {
    await run.expectFindings([]);
    const [conversation, ...others] = await run.conversations();
    expect(others).toEqual([]);
    expect(conversation.status).toBe('completed');
    expect(conversation.agents.toSorted()).toEqual(AGENTS);

    const sends = conversation.calls.filter(({ method }) => method !== 'GetAgentCard');
    const [entry, first, second, ...rounds] = linesOf({ ...conversation, calls: sends });
    expect(entry).toBe('someone → newsroom SendMessage completed');
    expect([first, second].sort()).toEqual([
      'newsroom/gather → facts SendStreamingMessage completed',
      'newsroom/gather → quotes SendStreamingMessage completed',
    ]);
    expect(Date.parse(sends[2].startedAt)).toBeLessThan(Date.parse(sends[1].startedAt) + sends[1].durationMs);
    const round = [
      'newsroom/revise → writer SendStreamingMessage completed',
      'newsroom/revise → critic SendStreamingMessage completed',
    ];
    expect(rounds).toEqual([...round, ...round]);

    expect(lanesOf(conversation)).toEqual({
      'newsroom/gather': 0,
      'newsroom/revise': 0,
      'newsroom/stop_when_approved': 0,
      'newsroom/publisher': 1,
    });
    run.expectUsage(conversation, Object.fromEntries(AGENTS.map((agent) => [agent, 'gpt-4o-mini'])));
    expect(await run.workOf('facts', conversation)).toEqual({
      'generate_content gpt-4o-mini': 2,
      'execute_tool read_gauge': 1,
    });
  });
  checkDeadlock(check, 'execute_tool colleague');
});
