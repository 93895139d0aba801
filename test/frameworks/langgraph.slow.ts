import { expect } from 'vitest';
import { checkDeadlock, checkEachSetUp, describeExample, lanesOf, linesOf } from './example.js';

describeExample('langgraph', (check) => {
  checkEachSetUp(check, ['plain', 'openinference', 'openllmetry'], async (run) => {
    await run.expectFindings([]);
    const [conversation, ...others] = await run.conversations();
    expect(others).toEqual([]);
    expect(conversation).toMatchObject({ status: 'completed', agents: ['customer', 'helpdesk', 'warehouse'] });

    const lines = linesOf(conversation);
    expect(lines.filter((line) => line.includes('Send'))).toEqual([
      'customer → helpdesk SendStreamingMessage completed',
      'helpdesk/orders → warehouse SendMessage completed',
      'customer → helpdesk SendMessage submitted',
      'helpdesk/orders → warehouse SendMessage completed',
      'customer → helpdesk SendMessage submitted',
      'helpdesk/orders → warehouse SendMessage completed',
      'customer → helpdesk SendMessage input-required',
      'customer → helpdesk SendMessage completed',
    ]);
    expect(lines).toContain('customer → helpdesk GetTask working');
    expect(lines).toContain('helpdesk → customer PushNotification completed');
    const answers = conversation.steps.filter(({ kind, from }) => kind === 'artifact' && from === 'helpdesk');
    expect(answers.map(({ parts }) => parts.map(({ text }) => text).join(''))).toEqual([
      ...[1041, 1042, 1043].map((order) => `Order ${order} left the depot this morning, and arrives tomorrow.`),
      'Order 1044 was refunded.',
    ]);

    expect(lanesOf(conversation)).toEqual({ 'helpdesk/supervisor': 4, 'helpdesk/orders': 6, 'helpdesk/refunds': 2 });
    expect(conversation.innerAgents.map(({ runs }) => runs.length)).toEqual([4, 3, 2]);
    run.expectUsage(conversation, { helpdesk: 'gpt-4o-mini', warehouse: 'gpt-4o-mini' });
    expect(await run.workOf('helpdesk', conversation)).toEqual({
      'chat gpt-4o-mini': 12,
      'execute_tool ask_warehouse': 3,
      // A tool that asks for input is run again from its start.
      'execute_tool refund': 2,
    });
  });
  checkDeadlock(check, 'execute_tool ask_colleague');
});
