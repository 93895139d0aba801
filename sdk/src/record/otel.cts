// CommonJS, because only `require` is at once lazy, synchronous and followed by bundlers. These are the parts of
// @opentelemetry/sdk-node that the SDK uses: its index also loads gRPC and every exporter, and takes three times as long.
function loadOpenTelemetry() {
  return {
    api: require('@opentelemetry/api') as typeof import('@opentelemetry/api'),
    tracing: require('@opentelemetry/sdk-trace') as typeof import('@opentelemetry/sdk-trace'),
    metrics: require('@opentelemetry/sdk-metrics') as typeof import('@opentelemetry/sdk-metrics'),
    resources: require('@opentelemetry/resources') as typeof import('@opentelemetry/resources'),
    otlp: require('@opentelemetry/otlp-transformer') as typeof import('@opentelemetry/otlp-transformer'),
  };
}

export = loadOpenTelemetry;
