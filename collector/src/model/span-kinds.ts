/** What a host's own span is, by the conventions of OpenTelemetry, OpenInference and OpenLLMetry. */

import { isModelOrTool } from '#sdk/wire/gen-ai';
import { Attr } from '#sdk/wire/telemetry';
import type { Observation } from './observations.js';

export type WorkKind = 'model' | 'tool' | 'http' | 'plumbing' | 'other';

const ROLE_KEYS = ['gen_ai.operation.name', 'openinference.span.kind', 'traceloop.span.kind', 'llm.request.type'];
const TOOL_ROLE = /^(execute_tool|retrieval|retriever|tool)$/i;

/** The Python SDK traces every step of its event queues, which can be most of a trace. */
const PLUMBING_SCOPE = 'a2a-python-sdk';
const PLUMBING_NAME = /queue|consumer|task_done/i;

export function workKindOf({ attributes, scope, name }: Observation): WorkKind {
  const role = ROLE_KEYS.map((key) => attributes[key]).find((value) => value !== undefined);
  if (isModelOrTool((key) => attributes[key])) return TOOL_ROLE.test(String(role)) ? 'tool' : 'model';
  // Early instrumentations name a model and no operation.
  if (role === undefined && 'gen_ai.request.model' in attributes) return 'model';
  if (scope === PLUMBING_SCOPE && PLUMBING_NAME.test(name)) return 'plumbing';
  return Attr.httpMethod in attributes || 'http.method' in attributes ? 'http' : 'other';
}
