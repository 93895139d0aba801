/** What a real collector serves and sends: its API, its metrics and its webhook. */

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';
import { failing } from '../retention/harness.js';
import { listen, ownTempDir } from '../sdk/harness.js';
import { type Collector, startCollector } from '../support/collector.js';
import { heartbeatExport, post, spansExport } from '../support/otlp-json.js';
import { EPOCH_MS } from '../support/telemetry.js';
import { burden, inputFacts, outputFacts, promise, sampleFacts } from './facts.js';

const PATIENCE = { timeout: 45_000, interval: 200 };

async function ownCollector(args: string[] = []): Promise<Collector> {
  const collector = await startCollector({ args });
  onTestFinished(() => collector.stop());
  return collector;
}

function operationFacts(route: string, { parameters = [], requestBody, responses, security = [] }): string[] {
  const bodies = (holder, facts: typeof inputFacts, subject: string) =>
    Object.entries(holder?.content ?? {}).flatMap(([type, { schema = {} }]) =>
      facts(type === 'application/json' ? subject : `${subject} ${type}`, schema),
    );
  return [
    promise(route, 'route'),
    ...security.flatMap(({ token = [] }) => token.map((role) => burden(route, `needs the ${role} token`))),
    ...parameters.flatMap(({ name, in: place, required, schema }) => [
      ...inputFacts(`${route} ${place}.${name}`, schema),
      ...(required ? [burden(route, `requires ${name}`)] : []),
    ]),
    ...bodies(requestBody, inputFacts, `${route} body`),
    ...Object.entries(responses).flatMap(([status, reply]) =>
      status.startsWith('2')
        ? bodies(reply, outputFacts, `${route} ${status}`)
        : outputFacts('any refusal', reply.content?.['application/json']?.schema ?? { type: 'object' }),
    ),
  ];
}

export async function apiFacts(): Promise<string[]> {
  const { paths } = await (await ownCollector()).get('/openapi.json');
  return Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations).flatMap(([method, operation]) =>
      operationFacts(`${method.toUpperCase()} ${path.replace('/api/v1/', '')}`, operation),
    ),
  );
}

/** An agent fails a task and then crashes, so that every metric has a series and a webhook is called. */
export async function alertingFacts(): Promise<string[]> {
  const pages: { headers: string[]; body }[] = [];
  const url = await listen(async (request, reply) => {
    pages.push({ headers: Object.keys(request.headers), body: await json(request) });
    reply.end();
  });
  const file = join(ownTempDir(), 'a2ascope.yaml');
  writeFileSync(file, JSON.stringify({ channels: [{ name: 'team', type: 'webhook', url, secret: 'signed' }] }));
  const collector = await ownCollector(['--config', file, '--group-wait', '0']);

  const { spans, server } = failing('Print it', 'out of paper', { at: Date.now() - EPOCH_MS });
  const scrape = async () => (await fetch(`${collector.url}/metrics`)).text();
  await post(collector.url, spansExport(spans));
  await vi.waitUntil(async () => (await scrape()).includes('a2ascope_call_errors_total{'), PATIENCE);
  const crash = {
    'a2ascope.served': [server.emitter.name],
    'a2ascope.exit': 'crash',
    'a2ascope.exit.detail': 'SIGKILL',
  };
  await post(collector.url, heartbeatExport(server.emitter, 1, crash));
  const page = await vi.waitUntil(
    () => pages.find(({ body }) => body.groupLabels.alertname === 'agent-down'),
    PATIENCE,
  );

  const scraped = await scrape();
  return [
    ...[...scraped.matchAll(/^# TYPE (\S+) (\S+)/gm)].map(([, name, type]) => promise(name, type)),
    ...[...scraped.matchAll(/^(\w+)\{(.*)\}/gm)].flatMap(([, name, labels]) =>
      labels.match(/\w+(?==")/g).map((label) => promise(name, `has the label ${label}`)),
    ),
    promise('webhook.version', JSON.stringify(page.body.version)),
    ...sampleFacts('webhook', page.body),
    ...page.headers.filter((name) => name.startsWith('x-')).map((name) => promise('webhook', `header ${name}`)),
  ];
}
