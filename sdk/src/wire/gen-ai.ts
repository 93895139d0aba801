/** Which of a host's spans are model calls, tools or agents, by OpenTelemetry's GenAI conventions, OpenInference or OpenLLMetry. */

import { parseJson, stringField } from './json.js';

/** The first of these attributes that a span has decides. Other values are agents, chains and workflows. */
const WORK_VALUES: Record<string, RegExp> = {
  'gen_ai.operation.name': /^(chat|text_completion|generate_content|embeddings|retrieval|execute_tool)$/,
  'openinference.span.kind': /^(LLM|EMBEDDING|RERANKER|RETRIEVER|TOOL)$/i,
  'traceloop.span.kind': /^tool$/,
  'llm.request.type': /./,
  'mcp.method.name': /./,
};

const ROLE_KEYS = Object.keys(WORK_VALUES);

export function isModelOrTool(attribute: (key: string) => unknown): boolean {
  const key = ROLE_KEYS.find((name) => attribute(name) !== undefined);
  return key !== undefined && WORK_VALUES[key]?.test(String(attribute(key))) === true;
}

/** What LangGraph calls the steps within any one agent. */
const GRAPH_STEP = /^(agent|model|tools)$|^__/;

/** The agent that a span stands for: a crew's member or a graph's node. Undefined for any other span. */
export function innerAgentName(spanName: string, attribute: (key: string) => unknown): string | undefined {
  const first = (...keys: string[]) =>
    keys.map(attribute).find((value): value is string => typeof value === 'string' && value.trim() !== '');
  const inferred = first('openinference.span.kind')?.toUpperCase();
  const ownName = spanName === '' || GRAPH_STEP.test(spanName) ? undefined : spanName;
  if (isModelOrTool(attribute)) return undefined;
  if (attribute('gen_ai.operation.name') === 'invoke_agent') return first('gen_ai.agent.name');
  if (inferred === 'AGENT')
    return first('gen_ai.agent.name', 'agent.name', 'graph.node.name', 'graph.node.id') ?? ownName;
  if (attribute('traceloop.span.kind') === 'agent') return first('gen_ai.agent.name', 'traceloop.entity.name');
  const node = inferred === 'CHAIN' && stringField(parseJson(first('metadata') ?? ''), 'langgraph_node');
  return node === spanName ? ownName : undefined;
}

const LABELS = new Set([
  ...ROLE_KEYS,
  ...['error.type', 'server.address', 'tool.name', 'traceloop.entity.name', 'embedding.model_name'],
  ...['llm.model_name', 'llm.provider', 'llm.system', 'reranker.model_name'],
  ...['system', 'provider.name', 'conversation.id', 'agent.id', 'agent.name', 'output.type'].map(genAi),
  ...['request.model', 'response.model', 'response.id', 'response.finish_reasons'].map(genAi),
  ...['tool.name', 'tool.type', 'tool.call.id'].map(genAi),
]);
const FIGURES =
  /^(gen_ai\.(usage|request)|llm\.(token_count|usage|cost))\.|^(server\.port|http\.response\.status_code)$/;

function genAi(name: string): string {
  return `gen_ai.${name}`;
}

/** Any attribute that is not known to be a name, an id or a figure may hold what a person or a model wrote. */
export function mayHoldContent(key: string, value: unknown): boolean {
  return !LABELS.has(key) && !(FIGURES.test(key) && (typeof value === 'number' || typeof value === 'boolean'));
}
