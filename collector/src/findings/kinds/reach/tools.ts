/** What a framework's own tool and model spans add. The attributes are those of OpenTelemetry, OpenInference and OpenLLMetry. */

import { type Call, isCall, type Root } from '../../../model/calls.js';
import { groupBy } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { enclosing, type Observation, textAttribute } from '../../../model/observations.js';
import { urlOf } from '../../cards/addresses.js';
import { hasFailed, perActivity } from '../../failures.js';

const ARGUMENTS = ['gen_ai.tool.call.arguments', 'input.value', 'traceloop.entity.input'];

function isTool({ attributes }: Observation): boolean {
  return (
    attributes['gen_ai.operation.name'] === 'execute_tool' ||
    attributes['openinference.span.kind'] === 'TOOL' ||
    attributes['traceloop.span.kind'] === 'tool'
  );
}

export function isModelCall({ attributes }: Observation): boolean {
  const operation = attributes['gen_ai.operation.name'];
  if (operation === 'invoke_agent' || operation === 'execute_tool') return false;
  return (
    'gen_ai.request.model' in attributes || attributes['openinference.span.kind'] === 'LLM' || operation === 'chat'
  );
}

function argumentsOf(tool: Observation): string {
  return ARGUMENTS.map((name) => textAttribute(tool, name)).find(Boolean) ?? '';
}

const spansByExchange = perActivity(({ traces, calls, roots }) => {
  const owners = new Map<Observation | undefined, Call | Root>(roots.map((root) => [root.observation, root]));
  for (const call of calls) for (const side of [call.server, call.execution]) if (side) owners.set(side, call);
  const inner = traces.flatMap((trace) =>
    trace.observations.filter(({ role }) => role === 'other' || role === 'work').map((span) => ({ trace, span })),
  );
  const groups = groupBy(inner, ({ trace, span }) => owners.get(enclosing(trace, span)));
  return new Map([...groups].map(([exchange, group]) => [exchange, group.map(({ span }) => span)]));
});

/** The work, and the host's own spans, of whoever served `exchange`. Oldest first. */
export function spansWithin(activity: Activity, exchange: Call | Root | null): Observation[] {
  return (exchange && spansByExchange(activity).get(exchange)) ?? [];
}

/** Whether the call's address was among the arguments that a model gave to a tool. */
export function wasChosenByModel(activity: Activity, call: Call): boolean {
  const host = urlOf(call)?.host;
  return spansWithin(activity, call.parent).some((span) => host && isTool(span) && argumentsOf(span).includes(host));
}

export interface FailedTool {
  agent: string;
  url: URL;
  atMs: number;
  within: Call | Root;
}

const AGENT_ADDRESS = /(?:agent_?)?url["']? ?[:=] ?["']?(https?:\/\/[^\s"'\\]{1,300})/i;

/** The tools for calling agents that were given an address and failed. */
export function failedTools(activity: Activity): FailedTool[] {
  const isSuspect = (span: Observation): boolean =>
    span.failed && isTool(span) && /a2a/i.test(textAttribute(span, 'gen_ai.tool.name') ?? span.name);
  if (!activity.traces.some((trace) => trace.observations.some(isSuspect))) return [];
  return [...spansByExchange(activity)].flatMap(([within, spans]) => {
    const last = spans.findLast(isTool);
    // A model that went on to use another tool may have put it right.
    const suspects = spans.filter(
      (span) => isSuspect(span) && (span === last || (isCall(within) && hasFailed(activity, within))),
    );
    return suspects.flatMap((span) => {
      const url = URL.parse(AGENT_ADDRESS.exec(argumentsOf(span))?.[1] ?? '');
      const agent = isCall(within) ? within.callee : within.agent;
      return url ? { agent, url, atMs: activity.clock(span, span.startMs), within } : [];
    });
  });
}
