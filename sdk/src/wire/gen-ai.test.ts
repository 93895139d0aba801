import { expect, test } from 'vitest';
import { isModelOrTool } from './gen-ai.js';

test.each([
  [{ 'gen_ai.operation.name': 'chat' }, true],
  [{ 'gen_ai.operation.name': 'execute_tool' }, true],
  [{ 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.request.model': 'm' }, false],
  [{ 'openinference.span.kind': 'LLM' }, true],
  [{ 'openinference.span.kind': 'CHAIN' }, false],
  [{ 'traceloop.span.kind': 'tool' }, true],
  [{ 'traceloop.span.kind': 'workflow', 'llm.request.type': 'chat' }, false],
  [{ 'llm.request.type': 'completion' }, true],
  [{ 'http.request.method': 'GET' }, false],
])('%j is a model or tool call: %s', (attributes, expected) => {
  expect(isModelOrTool((key) => Reflect.get(attributes, key))).toBe(expected);
});
