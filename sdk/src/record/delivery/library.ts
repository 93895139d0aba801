import type { Agent, ClientRequest } from 'node:http';
import type { ReadableSpan } from '@opentelemetry/sdk-trace';
import type { OpenTelemetry } from './encoder.js';
import type { Exporting } from './post.js';

export interface Library extends OpenTelemetry {
  exporting(spans: ReadableSpan[]): Exporting;
}

/**
 * Loads @opentelemetry/sdk-node and the trace exporter, as `file` would resolve them. It awaits `turn` before each package,
 * so that deliveries go on, and gives up at the next file once they are no longer wanted: one package can take a busy
 * machine longer than an exit has.
 * It runs in the delivery thread, so it may use only its arguments.
 */
export async function loadLibrary(
  load: NodeJS.Require,
  file: string,
  isWanted: () => boolean,
  turn: () => Promise<unknown>,
): Promise<Library> {
  const Module: typeof import('node:module') = load('node:module');
  const loadPackage = Module.createRequire(file);
  const requireFile = Module.prototype.require;
  async function step<Exports>(name: string): Promise<Exports> {
    await turn();
    // This thread has a module system of its own, so the agent's is untouched.
    Module.prototype.require = function (id) {
      if (!isWanted()) throw new Error('no longer wanted');
      return requireFile.call(this, id);
    };
    try {
      return loadPackage(`@opentelemetry/${name}`);
    } finally {
      Module.prototype.require = requireFile;
    }
  }
  // sdk-node would load these in one go.
  for (const name of ['api', 'resources', 'sdk-trace', 'sdk-metrics']) await step(name);
  const otlp = await step<OpenTelemetry['otlp']>('otlp-transformer');
  const { OTLPTraceExporter } =
    await step<typeof import('@opentelemetry/exporter-trace-otlp-http')>('exporter-trace-otlp-http');
  const { api, tracing, metrics, resources } = await step<typeof import('@opentelemetry/sdk-node')>('sdk-node');

  /** The exporter tells neither a reply's status nor its partial success, so its request is watched through its agent. */
  function exporting(spans: ReadableSpan[]): Exporting {
    return ({ url, headers, agent, watch, onFailure }) => {
      let tries = 0;
      const watchingAgent: Agent = Object.create(agent, {
        addRequest: {
          value(request: ClientRequest, options: object) {
            watch(request);
            Reflect.get(agent, 'addRequest').call(agent, request, options);
          },
        },
      });
      const exporter = new OTLPTraceExporter({
        url,
        httpAgentOptions: () => watchingAgent,
        async headers() {
          // The exporter's own retries would overtake heartbeats, and repeat what the outbox sends again.
          if (tries++ > 0) throw new Error('the outbox retries');
          return headers;
        },
      });
      exporter.export(spans, ({ error }) => error && onFailure(error));
    };
  }

  const provider = { TracerProvider: tracing.BasicTracerProvider, AlwaysOnSampler: tracing.AlwaysOnSampler };
  return { api, tracing: provider, metrics, resources, otlp, exporting };
}
