/** Two shards, with replicas if asked, two ingest collectors behind nginx, and one full collector. Each part can be killed and started again. */

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { PUT_OFF } from '../../collector/src/monitor/put-off.js';
import { type ClickHouse, startClickHouse } from '../support/clickhouse.js';
import { type Collector, startCollector } from '../support/collector.js';
import { launchNginx } from '../support/nginx.js';
import { freePort, type Running, repoRoot, tempDir } from '../support/processes.js';

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** It keeps its port, and so its `url` and `get` stay good. */
async function restartable(options: Parameters<typeof startCollector>[0]) {
  let current: Collector = await startCollector(options);
  const port = Number(new URL(current.url).port);
  return {
    ...current,
    process: () => current.running,
    kill: (signal: NodeJS.Signals = 'SIGKILL') => current.stop(signal),
    async start() {
      current = await startCollector({ ...options, port });
    },
  };
}

/** As docs/scaling.md sets it up. */
async function startBalancer(upstreams: string[]) {
  const [scratch, port] = [tempDir(), await freePort()];
  const [, documented] = /```nginx\n([\s\S]*?)```/.exec(readFileSync(join(repoRoot, 'docs/scaling.md'), 'utf8'));
  const configuration = documented
    .replace(/ingest-(\d):4318/g, (_, number) => new URL(upstreams[number - 1]).host)
    .replace('listen 4318', `listen 127.0.0.1:${port}`);
  const url = `http://127.0.0.1:${port}`;
  let running: Running;
  async function start() {
    running = launchNginx(scratch.path, configuration);
    await vi.waitFor(() => fetch(`${url}/healthz`).catch(() => Promise.reject(new Error(running.output()))), 30_000);
  }
  await start();
  return { url, start, kill: () => running.stop('SIGKILL'), remove: scratch.remove };
}

/** Resolves once all that had arrived is derived. The backlog may never be zero, while some agent keeps polling. */
async function caughtUp({ query }: ClickHouse) {
  const unread = (ms: number) =>
    `SELECT id FROM a2ascope.feed WHERE stamp < ${ms * 1000} GROUP BY id HAVING sum(records) > 0`;
  const putOff = (ms: number) =>
    `SELECT key FROM a2ascope.entries FINAL WHERE sort = 'fact' AND shelf = '${PUT_OFF.name}' AND gone = 0 AND changed_ms < ${ms}`;
  for (const waiting of [unread, putOff]) {
    const rows = waiting(Date.now() + 1);
    await vi.waitUntil(async () => (await query(rows)) === '', { timeout: 90_000, interval: 500 });
  }
}

/** It stands in for a collector: reads go to the full one, and `ingestUrl` is the balancer's. */
export async function startCluster({ args = [], replicas }: { args?: string[]; replicas?: number } = {}) {
  const undo: (() => unknown)[] = [];
  async function stop() {
    for (const step of undo.splice(0).reverse()) await step();
  }
  async function add(options: Parameters<typeof startCollector>[0]) {
    const collector = await restartable(options);
    undo.push(() => collector.kill());
    return collector;
  }
  try {
    const clickHouse = await startClickHouse({ shards: 2, replicas });
    undo.push(clickHouse.stop);
    const env = clickHouse.environment('a2ascope');
    const started = await Promise.allSettled([
      add({ args, env }),
      ...[clickHouse.servers[0], clickHouse.servers.at(-1)].map((server) =>
        add({ args: ['--role', 'ingest'], env: clickHouse.environment('a2ascope', server) }),
      ),
    ]);
    const [full, ...ingests] = started.map((one) => {
      if (one.status === 'rejected') throw one.reason;
      return one.value;
    });
    // Making the tables can take longer than a collector waits at its start.
    const isReady = async ({ url }) => (await fetch(`${url}/healthz`)).ok;
    for (const one of [full, ...ingests]) await vi.waitUntil(() => isReady(one), { timeout: 90_000, interval: 250 });
    const balancer = await startBalancer(ingests.map(({ url }) => url));
    undo.push(balancer.remove, balancer.kill);
    return {
      ...full,
      ingestUrl: balancer.url,
      caughtUp: () => caughtUp(clickHouse),
      stop,
      full,
      ingests,
      balancer,
      servers: clickHouse.servers,
      zooKeeper: clickHouse.zooKeeper,
      addFull: () => add({ args, env }),
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
