// A preload that gives an agent an OpenTelemetry set-up of its own, which exports to HOST_OTLP_ENDPOINT.
const { OTLPTraceExporter } = require('@opentelemetry/exporter-trace-otlp-http');
const { HttpInstrumentation } = require('@opentelemetry/instrumentation-http');
const { UndiciInstrumentation } = require('@opentelemetry/instrumentation-undici');
const { NodeSDK, tracing } = require('@opentelemetry/sdk-node');

const exporter = new OTLPTraceExporter({ url: `${process.env.HOST_OTLP_ENDPOINT}/v1/traces` });
new NodeSDK({
  autoDetectResources: false,
  metricReaders: [],
  logRecordProcessors: [],
  spanProcessors: [new tracing.BatchSpanProcessor(exporter, { scheduledDelayMillis: 50 })],
  instrumentations: [new HttpInstrumentation(), new UndiciInstrumentation()],
}).start();

// The instrumentation patches a module when it is first required.
require('node:http');
