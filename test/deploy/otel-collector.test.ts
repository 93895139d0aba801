import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { TOKEN_ENV, TOKENS } from '../access/tokens.js';
import { listen, ownTempDir } from '../sdk/harness.js';
import { startCollector } from '../support/collector.js';
import { post, spansExport } from '../support/otlp-json.js';
import { freePort, launch } from '../support/processes.js';
import { readRepoFile } from '../support/repo-file.js';
import { call } from '../support/telemetry.js';
import { read } from './visiting.js';

const FILE = 'deploy/otel-collector.yaml';
const SIGNALS = ['logs', 'metrics', 'traces'];

test('the file replaces nothing of a configuration, and defines all that it uses but the receiver', () => {
  const { processors, exporters, service, ...others } = parse(readRepoFile(FILE));
  expect([others, Object.keys(service)]).toEqual([{}, ['pipelines']]);
  const pipeline = { receivers: ['otlp'], processors: Object.keys(processors), exporters: Object.keys(exporters) };
  expect(service.pipelines).toEqual(Object.fromEntries(SIGNALS.map((signal) => [`${signal}/a2ascope`, pipeline])));
  expect(Object.keys({ ...processors, ...exporters }).filter((name) => !name.endsWith('/a2ascope'))).toEqual([]);
});

// Debian has no Collector, so this runs only when asked. docs/deployment.md says how to get one.
test.runIf(process.env.A2ASCOPE_TEST_OTELCOL)(
  'a real Collector goes on serving its own back end, and brings a2ascope all that came while it was down',
  { timeout: 180_000 },
  async () => {
    const theirs = new Set<string>();
    const backEnd = await listen((request, reply) => {
      theirs.add(request.url);
      request.resume().on('end', () => reply.end());
    });
    const [receiver, port] = [`127.0.0.1:${await freePort()}`, await freePort()];
    const pipeline = { receivers: ['otlp'], exporters: ['otlphttp'] };
    const own = join(ownTempDir(), 'theirs.yaml');
    const configuration = {
      receivers: { otlp: { protocols: { http: { endpoint: receiver } } } },
      exporters: { otlphttp: { endpoint: backEnd } },
      service: {
        telemetry: { metrics: { level: 'none' } },
        pipelines: Object.fromEntries(SIGNALS.map((signal) => [signal, pipeline])),
      },
    };
    writeFileSync(own, stringify(configuration));
    const env = { A2ASCOPE_ENDPOINT: `http://127.0.0.1:${port}`, A2ASCOPE_TOKEN: TOKENS.ingest };
    const otelcol = launch(process.env.A2ASCOPE_TEST_OTELCOL, ['--config', own, '--config', FILE], { env });
    onTestFinished(() => otelcol.stop());
    await otelcol.waitFor(/Everything is ready/);

    const { spans, client } = call({ from: { name: 'travel' }, to: { name: 'weather' }, at: 0, text: 'Lisbon?' });
    const timeUnixNano = `${Date.now()}000000`;
    const logRecords = [{ timeUnixNano, body: { stringValue: 'started' } }];
    const metrics = [{ name: 'queue.length', gauge: { dataPoints: [{ timeUnixNano, asInt: '3' }] } }];
    for (const sent of [
      spansExport(spans),
      { signal: 'logs', body: { resourceLogs: [{ scopeLogs: [{ logRecords }] }] } },
      { signal: 'metrics', body: { resourceMetrics: [{ scopeMetrics: [{ metrics }] }] } },
    ] as const) {
      expect((await post(`http://${receiver}`, sent)).status).toBe(200);
    }
    await expect.poll(() => [...theirs].sort()).toEqual(SIGNALS.map((signal) => `/v1/${signal}`));
    await otelcol.waitFor(/Will retry/);

    const collector = await startCollector({ port, env: TOKEN_ENV });
    onTestFinished(() => collector.stop());
    const paths = [`/conversations/${client.traceId}`, '/logs', '/metrics'];
    await expect
      .poll(() => Promise.all(paths.map((path) => read(collector.url, path, TOKENS.read))), { timeout: 90_000 })
      .toMatchObject([
        { title: 'Lisbon?', calls: [{ caller: 'travel', callee: 'weather', seenBy: ['client', 'server'] }] },
        { items: [{ body: 'started' }] },
        { items: [{ name: 'queue.length' }] },
      ]);
  },
);
