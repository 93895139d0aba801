/**
 * Watches the spans that the host's own OpenTelemetry starts while a request is being served. The patch is on the tracer's
 * prototype: it needs no span processor, holds for tracers that were handed out before, and leaves the provider alone.
 */
import type { Context, Span, SpanOptions, SpanStatus } from '@opentelemetry/api';
import { Enclosure } from '../record/enclosure.js';
import { guard } from '../record/guard.js';
import { hostProvider, hostSpanIn } from '../record/host.js';
import { HostWork } from '../record/host-work.js';
import { isRecording } from '../record/reporter.js';
import { currentScope, placeChild } from '../record/scope.js';
import { isModelOrTool } from '../wire/gen-ai.js';
import { patch } from './patch.js';

const SERVER_KIND = 1;

const seen = new WeakSet<object>();

/** Called whenever a request arrives, since the host may register its provider at any time. */
export function lookForHostTracer(): void {
  const provider = hostProvider();
  if (!provider || seen.has(provider)) return;
  seen.add(provider);
  const tracer = provider.getTracer('a2ascope');
  const prototype = Object.getPrototypeOf(tracer);
  if (seen.has(prototype) || !Object.hasOwn(prototype, 'startSpan')) return;
  seen.add(prototype);
  patch(
    prototype,
    'startSpan',
    (startSpan) =>
      function (...args) {
        const span = startSpan.apply(this, args);
        guard(() => watch(span, args[0], args[1], args[2]));
        return span;
      },
  );
}

function watch(span: Span, name: string, options: SpanOptions | undefined, context: Context | undefined): void {
  // The host's span for an incoming request starts before ours is placed. Asking for the scope would place it apart.
  if (options?.kind === SERVER_KIND && !isModelOrTool((key) => options.attributes?.[key])) return;
  const scope = currentScope();
  if (!isRecording() || !scope.owner || scope.dialing || Enclosure.bySpan.has(span) || !Object.isExtensible(span))
    return;
  const ids = span.spanContext();
  const hostParent = hostSpanIn(context);
  // A tracer that is off hands out no ids, or its parent's.
  if (!/[^0]/.test(ids.spanId) || ids.spanId === hostParent?.spanContext().spanId) return;
  const parent = Enclosure.of(hostParent);
  const work = new HostWork({ name, kind: options?.kind, ids, parent, placement: placeChild(scope) });
  Enclosure.bySpan.set(span, work.enclosure);
  work.set(options?.attributes);

  const taps = {
    setAttribute: (key: string, value: unknown) => work.set({ [key]: value }),
    setAttributes: (attributes: object) => work.set(attributes),
    setStatus: (status: SpanStatus) => work.setStatus(status),
    recordException: (thrown: unknown) => work.threw(thrown),
    updateName: (newName: string) => {
      work.name = newName;
    },
    end: () => work.end(),
  };
  for (const [method, tap] of Object.entries(taps)) {
    patch(
      span,
      method,
      (original) =>
        function (...args) {
          guard(() => Reflect.apply(tap, undefined, args));
          return original.apply(this, args);
        },
    );
  }
}
