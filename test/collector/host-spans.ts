/** A host's model and tool spans, as it exports them and as the SDK copies them. */

import { type Attributes, type Emitter, EPOCH_MS, span, type TestSpan } from '../support/telemetry.js';

export const chat = (model: string, input?: number, output?: number, provider = 'openai'): Attributes => ({
  'gen_ai.operation.name': 'chat',
  'gen_ai.provider.name': provider,
  'gen_ai.request.model': model,
  'gen_ai.usage.input_tokens': input,
  'gen_ai.usage.output_tokens': output,
});

export const TOOL = { 'gen_ai.operation.name': 'execute_tool' };

/** `times` are milliseconds after the epoch of these tests. */
export function inside(
  parent: TestSpan,
  attributes: Attributes,
  times?: [number, number],
  fields: Partial<TestSpan> = {},
) {
  const [startMs, endMs] = times?.map((ms) => EPOCH_MS + ms) ?? [parent.startMs + 1, parent.endMs - 1];
  return span(parent.emitter, {
    traceId: parent.traceId,
    parentSpanId: parent.spanId,
    startMs,
    endMs,
    attributes,
    ...fields,
  });
}

export const copied = (attributes: Attributes): Attributes => ({ 'a2ascope.kind': 'work', ...attributes });

/** The host's own provider gives the same process another name and instance. */
export const hostOf = ({ name, skewMs }: Emitter): Emitter => ({ name: `unknown_service:${name}`, skewMs });

/** The host's own span for the request that the SDK saw as `served`. */
export function hostServer(served: TestSpan): TestSpan {
  const { traceId, parentSpanId, startMs, endMs } = served;
  const attributes = { 'http.request.method': 'POST' };
  return span(hostOf(served.emitter), {
    traceId,
    parentSpanId,
    startMs,
    endMs,
    attributes,
    name: 'POST',
    kind: 'server',
  });
}
