import { momentsOf } from '../../../collector/src/story/moments';
import type { Call, Conversation, Step } from '../api/types';
import { NO_USAGE } from '../api/usage.test-support';

const AT = '2026-01-01T00:00:00.000Z';

export function call(id: string, caller: string | null, callee: string, rest: Partial<Call> = {}): Call {
  return {
    id,
    caller,
    callee,
    innerCallerId: null,
    traceId: 'trace',
    parentId: null,
    method: 'SendMessage',
    open: false,
    lost: false,
    state: null,
    error: null,
    exception: null,
    startedAt: AT,
    durationMs: 1,
    firstChunkMs: null,
    chunkCount: 0,
    taskId: null,
    contextId: null,
    messageId: null,
    protocolVersion: null,
    binding: null,
    url: null,
    httpStatus: null,
    seenBy: ['client'],
    inferred: false,
    retryOf: null,
    waiting: false,
    work: [],
    planStep: null,
    notes: [],
    usage: null,
    ...rest,
  };
}

export type Beat = [kind: Step['kind'], call: Call, state?: Step['state'], text?: string];

export const exchange = (call: Call): Beat[] => [
  ['request', call],
  ['reply', call, call.state],
];

/** The moments of a conversation that is told one step a line. */
export function story(...beats: Beat[]) {
  const steps = beats.map(
    ([kind, call, state = null, text], index): Step => ({
      id: `step-${index}`,
      kind,
      callId: call.id,
      at: AT,
      from: kind === 'request' ? call.caller : call.callee,
      to: kind === 'request' ? call.callee : call.caller,
      state,
      name: null,
      parts: text ? [{ kind: 'text', text }] : [],
    }),
  );
  const conversation: Conversation = {
    id: 'trace',
    status: 'completed',
    agents: [],
    title: '',
    startedAt: AT,
    durationMs: 1,
    callCount: 0,
    errorCount: 0,
    traceIds: ['trace'],
    replayOf: null,
    roots: [],
    calls: [...new Set(beats.map(([, call]) => call))],
    innerAgents: [],
    coverage: [],
    tasks: [],
    plans: [],
    usage: NO_USAGE,
    usageByAgent: [],
    usageByModel: [],
    findingKinds: [],
    steps,
    findings: [],
  };
  return momentsOf(conversation);
}
