// A pretend model, traced as an instrumented client library traces a real one. The provider has no exporter: under
// `a2ascope run`, the model spans that are started while a request is being served are copied to the collector.

import { SpanKind, trace } from '@opentelemetry/api';
import { TracerProvider } from '@opentelemetry/sdk-trace';

trace.setGlobalTracerProvider(new TracerProvider());
const tracer = trace.getTracer('pretend-model');

export interface Model {
  provider: string;
  name: string;
  /** The size of the agent's instructions, which the provider caches after the first request. */
  instructionTokens: number;
}

const warm = new Set<Model>();

function tokensIn(value: unknown): number {
  return Math.ceil(Buffer.byteLength(JSON.stringify(value) ?? '') / 4);
}

/** `answer` does what the model would. Token counts are made up from the sizes of the prompt and the answer. */
export async function askModel<Answer>(model: Model, prompt: unknown, answer: () => Promise<Answer>): Promise<Answer> {
  const span = tracer.startSpan(`chat ${model.name}`, {
    kind: SpanKind.CLIENT,
    attributes: {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': model.provider,
      'gen_ai.request.model': model.name,
    },
  });
  try {
    const result = await answer();
    span.setAttributes({
      'gen_ai.usage.input_tokens': model.instructionTokens + tokensIn(prompt),
      'gen_ai.usage.cache_read.input_tokens': warm.has(model) ? model.instructionTokens : 0,
      'gen_ai.usage.output_tokens': tokensIn(result),
    });
    warm.add(model);
    return result;
  } finally {
    span.end();
  }
}
