/** What a host's own span is, by the conventions of OpenTelemetry, OpenInference and OpenLLMetry. */

import { isModelOrTool } from '#sdk/wire/gen-ai';
import { Attr } from '#sdk/wire/telemetry';
import type { Observation } from './observations.js';
import { isPlumbing } from './stock/a2a-python.js';

export type WorkKind = 'model' | 'tool' | 'http' | 'plumbing' | 'other';

const ROLE_KEYS = ['gen_ai.operation.name', 'openinference.span.kind', 'traceloop.span.kind', 'llm.request.type'];
const TOOL_ROLE = /^(execute_tool|retrieval|retriever|tool)$/i;

export function workKindOf({ attributes, scope, name }: Observation): WorkKind {
  const role = ROLE_KEYS.map((key) => attributes[key]).find((value) => value !== undefined);
  if (isModelOrTool((key) => attributes[key])) {
    // With no role, it is a request to an MCP server.
    return role === undefined || TOOL_ROLE.test(String(role)) ? 'tool' : 'model';
  }
  // Early instrumentations name a model and no operation.
  if (role === undefined && 'gen_ai.request.model' in attributes) return 'model';
  // ASGI instrumentation has a span for each chunk.
  if (isPlumbing({ scope, name }) || 'asgi.event.type' in attributes) return 'plumbing';
  return Attr.httpMethod in attributes || 'http.method' in attributes ? 'http' : 'other';
}
