/** Which agents are seen without an SDK in them, and what that leaves out. */

import { isCardFetch } from '#sdk/wire/model';
import type { Coverage } from '../api/schemas/agents.js';
import type { Call } from './calls.js';
import { isRelay, isStock, type Observation } from './observations.js';
import { serverSpans } from './pairing.js';

export type Source = Coverage['source'] | 'sdk';

/** The later knows more. */
const SOURCES: Source[] = ['opentelemetry', 'proxy', 'sdk'];

const NOTES: Record<Coverage['source'], string> = {
  opentelemetry:
    "The a2ascope SDK would add messages and artifacts, every task's states, calls that are still open, and so the " +
    'detection of stuck tasks, deadlocks and crashes. With HTTP spans alone, a task that fails is not seen to.',
  proxy:
    'The a2ascope SDK would add the calls that it makes, its model calls, tools and exceptions, and the detection of ' +
    'deadlocks and crashes.',
};

/** The best view of each agent that reported anything of these calls. */
export function findSources(calls: Call[]): Map<string, Source> {
  const sources = new Map<string, Source>();
  const note = (agent: string | null, span: Observation | undefined): void => {
    if (agent === null || !span) return;
    const source = isStock(span) ? 'opentelemetry' : isRelay(span) ? 'proxy' : 'sdk';
    if (SOURCES.indexOf(source) >= SOURCES.indexOf(sources.get(agent) ?? source)) sources.set(agent, source);
  };
  // A card may be served by something else, such as a static host.
  for (const call of calls) {
    if (isCardFetch(call.method)) continue;
    note(call.caller, call.client);
    for (const span of serverSpans(call)) note(call.callee, span);
  }
  return sources;
}

export function coverageOf(source: Source | undefined): Coverage | undefined {
  return source && source !== 'sdk' ? { source, note: NOTES[source] } : undefined;
}
