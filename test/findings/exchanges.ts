/** Prepared telemetry for the kinds about tasks: whole turns, with what was asked and what was answered. */

import { expect } from 'vitest';
import { openPipeline } from '../collector/pipeline.js';
import {
  type Attributes,
  type CallSpec,
  call,
  type Emitter,
  message,
  newSpanId,
  span,
  type TestSpan,
  task,
} from '../support/telemetry.js';

export const [user, planner, weather, hotels] = ['user', 'planner', 'weather', 'hotels'].map(
  (name, n): Emitter => ({ name, card: name, port: 4000 + n }),
);

export interface TurnSpec extends Omit<CallSpec, 'from' | 'to'> {
  /** The status message. */
  says?: string;
  /** The ids that the request's message carries. */
  ids?: { contextId?: string; referenceTaskIds?: string[] };
  /** As it is recorded with content off. */
  hidden?: boolean;
}

/** A blocking send that ends in `state`, by default completed. */
export function turn(from: Emitter, to: Emitter, spec: TurnSpec) {
  const { says = 'Done.', text = 'hello', ids, hidden, error, messageId = `m-${newSpanId()}` } = spec;
  const { taskId = error ? undefined : `t-${newSpanId()}`, state = error ? undefined : 'completed' } = spec;
  const worded = (id: string, words: string, role?: string) => ({
    ...message(id, words, role),
    ...(hidden && { parts: [{ text: '', 'a2ascope.omitted': 'hidden' }] }),
  });
  const reply =
    taskId && state ? task(taskId, state, { says: says ? worded(`r-${messageId}`, says) : undefined }) : undefined;
  const body = { message: { ...worded(messageId, text, 'ROLE_USER'), ...ids } };
  const attributes = { 'a2ascope.request.body': JSON.stringify(body), ...spec.attributes };
  return call({ from, to, reply, contextId: ids?.contextId, ...spec, ...{ taskId, state, messageId, attributes } });
}

export function modelSpan(server: TestSpan, attributes: Attributes, fields: Partial<TestSpan> = {}): TestSpan {
  return span(server.emitter, {
    ...{ name: 'chat', traceId: server.traceId, parentSpanId: server.spanId, startMs: server.startMs + 1, ...fields },
    attributes: { 'a2ascope.kind': 'work', 'gen_ai.operation.name': 'chat', ...attributes },
  });
}

export const headers = (values: Record<string, string>) => ({ 'a2ascope.request.headers': JSON.stringify(values) });

export const containing = (text: string) => expect.stringContaining(text);

export async function verdictsOf(...traffic: ({ spans: TestSpan[] } | TestSpan)[]) {
  const pipeline = openPipeline();
  await pipeline.send(traffic.flatMap((item) => ('spans' in item ? item.spans : item)));
  const verdicts = await pipeline.verdicts();
  expect(pipeline.warnings).toEqual([]);
  return verdicts;
}

export async function findingsOf(...traffic: Parameters<typeof verdictsOf>) {
  return (await verdictsOf(...traffic)).findings;
}
