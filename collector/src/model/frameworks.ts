/** Where the spans of agent frameworks cannot be taken at their word. docs/cost.md states the rules. */

/** Frameworks that put their own name where the model's provider belongs. */
const FRAMEWORK_NAMES = new Set(['strands-agents', 'gcp.vertex.agent', 'crewai', 'langchain']);

export function isProviderOf(model: string | null, provider: string): boolean {
  // Google ADK names Gemini for any model that it cannot place.
  if (provider === 'gemini' || provider === 'gcp.gemini') return !/^(gpt-|o\d)/i.test(model ?? '');
  return !FRAMEWORK_NAMES.has(provider);
}

/** The instrumentors whose spans the Python SDK does not copy, because its adapters make their own. */
const ADAPTED_SCOPES = /^(openinference|opentelemetry)\.instrumentation\.(crewai|langchain)$/;

/** Whether a span may be the host's own account of what an adapter has reported too. */
export function hasAdapter(scope: string): boolean {
  return ADAPTED_SCOPES.test(scope);
}
