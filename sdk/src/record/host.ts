/**
 * A read-only view of the host's own OpenTelemetry. It goes through the symbols that every 1.x copy of the API shares,
 * so it works whichever version the host has, and loads nothing.
 */
import type { Context, Span, SpanContext, TracerProvider } from '@opentelemetry/api';

const API = Symbol.for('opentelemetry.js.api.1');
const SPAN_KEY = Symbol.for('OpenTelemetry Context Key SPAN');
const SUPPRESS_KEY = Symbol.for('OpenTelemetry SDK Context Key SUPPRESS_TRACING');

interface Registry {
  context?: { active(): Context };
  trace?: TracerProvider & { getDelegate?(): TracerProvider };
}

function registry(): Registry | undefined {
  return (globalThis as { [API]?: Registry })[API];
}

function activeContext(): Context | undefined {
  return registry()?.context?.active();
}

export function hostProvider(): TracerProvider | undefined {
  const proxy = registry()?.trace;
  return proxy?.getDelegate?.() ?? proxy;
}

export function hostSpanIn(context = activeContext()): Span | undefined {
  return context?.getValue(SPAN_KEY) as Span | undefined;
}

export function hostIsTracing(): boolean {
  return activeContext() !== undefined;
}

export function activeHostSpan(): SpanContext | undefined {
  const ids = hostSpanIn()?.spanContext();
  return ids && /[^0]/.test(ids.traceId) ? ids : undefined;
}

/** True inside the host's exporters, among other places. */
export function hostSuppressesTracing(): boolean {
  return activeContext()?.getValue(SUPPRESS_KEY) === true;
}
