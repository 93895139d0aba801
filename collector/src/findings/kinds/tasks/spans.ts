/** The spans and headers around a call. */

import { Attr } from '#sdk/wire/telemetry';
import type { Call, Root } from '../../../model/calls.js';
import { flatMap, groupBy } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { enclosing, type Observation, type Trace, textAttribute } from '../../../model/observations.js';
import { asNumber } from '../../../model/records.js';
import { headerOf, requestHeaders } from '../../cards/headers.js';
import { perActivity } from '../../failures.js';

const MODEL_OPERATIONS = ['chat', 'text_completion', 'generate_content'];

const exchangesBySpan = perActivity(({ calls, roots }) => {
  const exchanges = new Map<Observation | undefined, Call | Root>(roots.map((root) => [root.observation, root]));
  for (const call of calls) for (const side of [call.server, call.execution]) if (side) exchanges.set(side, call);
  return exchanges;
});

/** The call or root that was being served when a span began. */
export function exchangeAround(activity: Activity, trace: Trace, observation: Observation): Call | Root | undefined {
  const passed = new Set<Observation>();
  let above = enclosing(trace, observation);
  while (above && (above.role === 'work' || above.role === 'plan') && !passed.has(above)) {
    passed.add(above);
    above = enclosing(trace, above);
  }
  return exchangesBySpan(activity).get(above);
}

function isModelSpan(observation: Observation): boolean {
  if (observation.role !== 'work' && observation.role !== 'other') return false;
  const operation = textAttribute(observation, 'gen_ai.operation.name');
  return operation ? MODEL_OPERATIONS.includes(operation) : 'gen_ai.request.model' in observation.attributes;
}

const modelSpansByExchange = perActivity((activity) => {
  const placed = flatMap(activity.traces, (trace) =>
    trace.observations.filter(isModelSpan).map((span) => ({ span, exchange: exchangeAround(activity, trace, span) })),
  );
  return groupBy(placed, ({ exchange }) => exchange);
});

/** The requests to a model that were made while serving `call`, oldest first. */
export function modelSpansOf(activity: Activity, call: Call): Observation[] {
  return (modelSpansByExchange(activity).get(call) ?? []).map(({ span }) => span);
}

/** Undefined unless the span failed. */
export function spanError(span: Observation | undefined): string | undefined {
  const type = textAttribute(span, Attr.errorType) ?? span?.exception?.type;
  if (!span?.failed && !textAttribute(span, Attr.errorType)) return undefined;
  const message = span?.exception?.message || textAttribute(span, Attr.errorMessage);
  return [type, message].filter(Boolean).join(': ') || 'an error';
}

export function tokensOf({ attributes }: Observation): number {
  return (
    (asNumber(attributes['gen_ai.usage.input_tokens']) ?? 0) + (asNumber(attributes['gen_ai.usage.output_tokens']) ?? 0)
  );
}

/** Null when the request lacked it, and undefined when its headers were not recorded. */
export function requestHeader(side: Observation | undefined, name: string): string | null | undefined {
  return requestHeaders(side) && (headerOf(side, name) ?? null);
}
