/**
 * `npm run fixture:format` saves a small store of the current format, and what the API says of it. Run it for a format
 * that is about to be released. The fixture of a released format is never made again.
 */

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { conversation, deliver } from '../../bench/reliability/traffic.js';
import { backUp } from '../../collector/src/store/sqlite/backup.js';
import { MIGRATIONS } from '../../collector/src/store/sqlite/migrations.js';
import { startCollector } from '../support/collector.js';
import { heartbeatExport, pairs, spansExport } from '../support/otlp-json.js';
import { repoRoot, tempDir } from '../support/processes.js';
import { call, EPOCH_MS } from '../support/telemetry.js';

const data = tempDir();
const collector = await startCollector({ data: data.path, args: ['--group-wait', '0'] });
const { url, get } = collector;

async function change(method: string, path: string, body: object) {
  const headers = { 'content-type': 'application/json' };
  const reply = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(`${method} ${path}: ${await reply.text()}`);
}

async function fill(nowMs: number) {
  const card = {
    ...{ name: 'search', version: '1.2.0', description: 'Finds trains' },
    supportedInterfaces: [{ url: 'http://127.0.0.1:9/', protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
  };
  const fetched = call({
    ...{ from: { name: 'planner' }, to: { name: 'search' }, at: nowMs - EPOCH_MS - 500, method: 'GetAgentCard' },
    reply: card,
    attributes: { 'url.full': 'http://127.0.0.1:9/.well-known/agent-card.json', 'http.response.status_code': 200 },
  });
  const talks = ['search', 'search', 'flaky'].map((worker, index) => conversation('user', worker, nowMs + index));
  await deliver(url, spansExport([...fetched.spans, ...talks.flat()]));
  await deliver(url, heartbeatExport({ name: 'mortal' }, 0, { 'a2ascope.exit': 'crash' }));
  const timeUnixNano = `${nowMs}000000`;
  const log = {
    traceId: talks[0][0].traceId,
    timeUnixNano,
    body: { stringValue: '天気' },
    attributes: pairs({ n: 1 }),
  };
  await deliver(url, { signal: 'logs', body: { resourceLogs: [{ scopeLogs: [{ logRecords: [log] }] }] } });
  const metrics = [{ name: 'heat', gauge: { dataPoints: [{ asDouble: 1.5, timeUnixNano }] } }];
  await deliver(url, { signal: 'metrics', body: { resourceMetrics: [{ scopeMetrics: [{ metrics }] }] } });
  await change('POST', '/imports', spansExport(conversation('visitor', 'flaky', nowMs - 30_000)).body);
  await change('PUT', '/rules/slow', { name: 'slow', type: 'latency', above: '5s' });
  const isSettled = async () => {
    const { backlog, judging } = await get('/status');
    return backlog + judging === 0 && (await get('/alerts')).items.length > 0;
  };
  while (!(await isSettled())) await pause(200);
}

/** Only what was stored: not what follows from today's date, nor wording that a later version works out afresh. */
const CHANGEABLE = new Set(['fix', 'summary', 'health', 'next', 'notes', 'coverage', 'problems', 'description']);
const LIST_FIELDS = {
  '/rules': (items) => items.filter(({ source }) => source === 'api'),
  '/alerts': (items) => items.map(({ id, rule, agent, severity, labels }) => ({ id, rule, agent, severity, labels })),
};

try {
  const nowMs = Date.now();
  await fill(nowMs);
  const range = `from=${new Date(nowMs - 3_600_000).toISOString()}&to=${new Date(nowMs + 3_600_000).toISOString()}`;
  const ids = (await get('/conversations')).items.map(({ id }) => id);
  const paths = [
    ...['/conversations', '/conversations?q=train', '/findings', '/alerts', '/rules', '/agents/search/cards', '/logs'],
    ...[`/pairs?${range}`, `/metrics?${range}`, `/traces/${ids[0]}`],
    ...ids.map((id) => `/conversations/${id}`),
  ];
  const replies = { '/status': { spans: (await get('/status')).spans } };
  for (const path of paths) {
    const reply = await get(path);
    if (reply.items?.length === 0) throw new Error(`${path} is empty`);
    replies[path] = LIST_FIELDS[path] ? { items: LIST_FIELDS[path](reply.items) } : reply;
  }
  await collector.stop();

  const folder = join(repoRoot, 'test/fixtures/formats');
  const copy = join(data.path, 'copy');
  backUp(data.path, copy, false);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${MIGRATIONS.length}.db.gz`), gzipSync(readFileSync(copy), { level: 9 }));
  const lines = Object.entries(replies).map((entry) =>
    JSON.stringify(entry, (key, value) => (CHANGEABLE.has(key) ? undefined : value)),
  );
  writeFileSync(join(folder, `${MIGRATIONS.length}.replies.jsonl`), `${lines.join('\n')}\n`);
} finally {
  await collector.stop();
  data.remove();
}
