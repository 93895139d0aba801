import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as pause } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { deliver } from '../../bench/reliability/traffic.js';
import { PATIENCE_MS } from '../../collector/src/threads/shared/patience.js';
import { hasClickHouse, startClickHouse } from '../support/clickhouse.js';
import { startCollector } from '../support/collector.js';
import { heartbeatExport } from '../support/otlp-json.js';

/** One such insert is no fault yet, and two outlast the time for which an agent may be silent. */
const SLOW_MS = PATIENCE_MS - 400;

/** Passes everything on, and holds each insert of instances back by `delayMs`. */
async function startRelay(target: string) {
  const relay = { url: '', delayMs: 0 };
  const server = createServer(async (request, response) => {
    const url = new URL(request.url, target);
    if (/^INSERT INTO \S+instances/.test(url.searchParams.get('query') ?? '')) await pause(relay.delayMs);
    const onward = forward(url, { method: request.method, headers: request.headers, agent: false }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  relay.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return relay;
}

test.runIf(hasClickHouse())(
  'an agent whose heartbeats are slow to be stored is not taken for dead, and a real silence still is',
  { timeout: 180_000 },
  async () => {
    const clickHouse = await startClickHouse();
    onTestFinished(clickHouse.stop);
    const relay = await startRelay(clickHouse.url);
    // The monitor's own writes stay quick, or a late one would lose to the next heartbeat anyway.
    const collector = await startCollector({ env: clickHouse.environment('slow') });
    onTestFinished(() => collector.stop('SIGKILL'));
    const env = { A2ASCOPE_CLICKHOUSE: `${relay.url}/slow` };
    const ingest = await startCollector({ env, args: ['--role', 'ingest'] });
    onTestFinished(() => ingest.stop('SIGKILL'));
    let sequence = 0;
    const beat = () => deliver(ingest.url, heartbeatExport({ name: 'patient' }, sequence++));
    const deaths = async (query = '') => (await collector.get(`/findings?kind=agent-down${query}`)).items;

    await beat();
    relay.delayMs = SLOW_MS;
    const slowBeats = [];
    // As an SDK does, it beats on while its earlier heartbeats wait.
    for (let count = 0; count < 6; count++) slowBeats.push(pause(count * 2000).then(beat));
    await Promise.all(slowBeats).finally(() => Object.assign(relay, { delayMs: 0 }));
    await beat();

    await expect.poll(deaths, { timeout: 60_000 }).toMatchObject([{ agent: 'patient', status: 'open' }]);
    expect(await deaths('&status=withdrawn')).toEqual([]);
  },
);
