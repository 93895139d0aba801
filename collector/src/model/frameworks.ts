/** Where the spans of agent frameworks cannot be taken at their word. docs/cost.md states the rules. */

import type { Placed } from './placing.js';

/** Frameworks that put their own name where the model's provider belongs. */
const FRAMEWORK_NAMES = new Set(['strands-agents', 'gcp.vertex.agent', 'crewai', 'langchain']);

export function isProviderOf(model: string | null, provider: string): boolean {
  // Google ADK names Gemini for any model that it cannot place.
  if (provider === 'gemini' || provider === 'gcp.gemini') return !/^(gpt-|o\d)/i.test(model ?? '');
  return !FRAMEWORK_NAMES.has(provider);
}

/** The instrumentors whose spans the Python SDK does not copy, because its adapters make their own. */
const ADAPTED_SCOPES = /^(openinference|opentelemetry)\.instrumentation\.(crewai|langchain)$/;

/** Leaves out what a host exported about model calls that an adapter has reported too. */
export function withoutAdapted(spans: Placed[]): Placed[] {
  const reported = new Set(
    spans.flatMap(({ span, kind, serves }) => (span.role === 'work' && kind === 'model' && serves) || []),
  );
  return spans.filter(({ span, serves }) => !(serves && reported.has(serves) && ADAPTED_SCOPES.test(span.scope)));
}
