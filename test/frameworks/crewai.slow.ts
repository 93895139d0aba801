import { expect } from 'vitest';
import { checkDeadlock, checkEachSetUp, describeExample, lanesOf, linesOf } from './example.js';

describeExample('crewai', (check) => {
  checkEachSetUp(check, ['plain', 'openinference', 'openllmetry'], async (run) => {
    await run.expectFindings([]);
    const [conversation, ...others] = await run.conversations();
    expect(others).toEqual([]);
    expect(conversation).toMatchObject({
      status: 'completed',
      agents: ['coordinator', 'researcher', 'writer'],
      roots: [{ agent: 'coordinator', name: 'POST /report', httpStatus: 200 }],
      plans: [{ name: 'report', steps: [{ id: 'research' }, { id: 'write', dependsOn: ['research'] }] }],
    });
    // CrewAI fetches a card once for its model, and again to delegate.
    expect(linesOf(conversation)).toEqual([
      'coordinator/research lead → researcher GetAgentCard',
      'coordinator/research lead → researcher GetAgentCard',
      'coordinator/research lead → researcher SendStreamingMessage completed',
      'coordinator/editor → writer GetAgentCard',
      'coordinator/editor → writer GetAgentCard',
      'coordinator/editor → writer SendStreamingMessage completed',
    ]);
    const sends = conversation.calls.filter(({ taskId }) => taskId);
    expect(sends.map(({ planStep }) => planStep)).toEqual(['research', 'write']);
    expect(lanesOf(conversation)).toEqual({ 'coordinator/research lead': 2, 'coordinator/editor': 2 });
    run.expectUsage(conversation, { coordinator: 'gpt-4o-mini', researcher: 'gpt-4o-mini', writer: 'gpt-4o' });
    // An instrumentor of the model's client adds its own span inside each model call.
    const { ChatCompletion: _, ...work } = await run.workOf('researcher', conversation);
    expect(work).toEqual({
      'chat gpt-4o-mini': 2,
      'execute_tool search_archive': 1,
    });
  });

  for (const [fault, kind, agent] of [
    ['timeout', 'abandoned-work', 'coordinator'],
    ['401', 'auth-failure', 'coordinator'],
    ['429', 'rate-limited', 'researcher'],
    ['context-overflow', 'context-overflow', 'writer'],
  ]) {
    check(`the fault ${fault} is named ${kind}`, ['--fault', fault], (run) =>
      run.expectFindings([{ kind, agent, status: 'open', confidence: 'confirmed' }]),
    );
  }
  checkDeadlock(check);
});
