import { setTimeout as pause } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { conversation, deliver } from '../../bench/reliability/traffic.js';
import { LOST_AFTER_MS } from '../../collector/src/model/instances.js';
import { expectUnavailable, talk } from '../reliability/staging.js';
import { openStage, PATIENCE, type Stage } from '../scenarios/stage/index.js';
import { hasClickHouse } from '../support/clickhouse.js';
import { heartbeatExport, post, spansExport } from '../support/otlp-json.js';
import { startPager } from '../support/pager.js';
import { hasProgram } from '../support/programs.js';
import { hasZooKeeper } from '../support/zookeeper.js';
import { type Cluster, startCluster } from './cluster.js';

const SEND_EVERY_MS = 500;

/** Long enough for an agent that cannot be heard to be taken for dead. */
const outlastHeartbeats = () => pause(LOST_AFTER_MS + 4000);

const ask = async ({ connect, params }) => (await connect(params.url)).send('go');

const oneWorker = (turn) => {
  turn.memo.lock ??= turn.createLock();
  return turn.memo.lock(async () => {
    turn.state('working');
    if (turn.text !== 'go') return 'Done';
    return (await (await turn.connect(turn.params.next)).send(turn.params.says)).text;
  });
};

/** Sends each conversation until it is acknowledged, whatever goes wrong, as an exporter does. */
function keepSending(url: string) {
  const acknowledged: string[] = [];
  let isStopped = false;
  const running = (async () => {
    for (let spans = conversation('user', 'search', Date.now()); !isStopped; await pause(SEND_EVERY_MS)) {
      const reply = await post(url, spansExport(spans)).catch(() => undefined);
      await reply?.text().catch(() => {});
      if (reply?.status !== 200) continue;
      acknowledged.push(spans[0].traceId);
      spans = conversation('user', 'search', Date.now());
    }
  })();
  function stop() {
    isStopped = true;
    return running;
  }
  onTestFinished(stop);
  const storeMore = (count: number) => {
    const wanted = acknowledged.length + count;
    return expect.poll(() => acknowledged.length, PATIENCE).toBeGreaterThanOrEqual(wanted);
  };
  return { acknowledged, storeMore, stop };
}

const canRun = hasClickHouse() && hasProgram('nginx', 'nginx-light');
describe.runIf(canRun)('a cluster', { timeout: 240_000 }, () => killEachPart(1));
describe.runIf(canRun && hasZooKeeper())('a cluster with replicas', { timeout: 240_000 }, () => killEachPart(2));

function killEachPart(replicas: number) {
  let cluster: Cluster;
  let stage: Stage;
  let pager: Awaited<ReturnType<typeof startPager>>;
  let bystander: Awaited<ReturnType<Stage['agent']>>;

  beforeAll(async () => {
    pager = await startPager();
    cluster = await startCluster({ args: ['--webhook', pager.url], replicas });
    stage = openStage(cluster, '1.x', 'k');
    bystander = await stage.agent('bystander');
    await stage.user(ask, { url: bystander.url });
    await stage.judged();
  }, 240_000);

  afterAll(async () => {
    await stage?.close();
    await cluster?.stop();
    pager.stop();
  });

  const status = () => cluster.get('/status');
  const pagesAbout = (rule: string) => pager.pages.filter((page) => page.includes(` ${rule} `));

  /** After `mishap`, telemetry flows and is judged, all that was acknowledged is there once, and nobody was thought dead. */
  async function outlive(mishap: (sender: ReturnType<typeof keepSending>) => Promise<unknown>) {
    const sender = keepSending(cluster.ingestUrl);
    await sender.storeMore(2);
    await mishap(sender);
    await sender.storeMore(2);
    await sender.stop();
    await expect.poll(status, PATIENCE).toMatchObject({ fault: null });
    const ids = sender.acknowledged;
    const listed = async () => (await cluster.get('/traces?service=planner&limit=1000')).items;
    await expect
      .poll(listed, PATIENCE)
      .toEqual(
        expect.arrayContaining(ids.map((id) => expect.objectContaining({ id, conversationId: id, spanCount: 6 }))),
      );
    await stage.judged();
    for (const query of ['', '&status=withdrawn'])
      expect((await cluster.get(`/findings?kind=agent-down${query}`)).items).toEqual([]);
    expect(pagesAbout('agent-down')).toEqual([]);
  }

  async function expectRefusals() {
    await expect.poll(status, PATIENCE).toMatchObject({ fault: { message: expect.stringContaining('ClickHouse') } });
    for (const { url } of cluster.ingests) {
      await expect.poll(async () => (await fetch(`${url}/healthz`)).status, PATIENCE).toBe(503);
      await expectUnavailable(await post(url, talk()), /ClickHouse/);
    }
  }

  test('finds and breaks a deadlock whose members report to different collectors', async () => {
    const [first, second] = await Promise.all(
      ['first', 'second'].map((role, index) => {
        const env = { A2ASCOPE_ENDPOINT: cluster.ingests[index].url, A2ASCOPE_BREAK_DEADLOCKS: '1' };
        return stage.agent(role, { execute: oneWorker, env });
      }),
    );
    await first.set({ next: second.url, says: 'go' });
    await second.set({ next: first.url, says: 'check' });
    const answer = stage.user(ask, { url: first.url });
    const [{ id }] = await stage.expectFindings([{ kind: 'deadlock', confidence: 'confirmed', status: 'open' }]);
    await expect.poll(() => pagesAbout('deadlock')).toEqual([`firing deadlock ${second.name}`]);
    expect((await fetch(`${cluster.url}/api/v1/findings/${id}/break`, { method: 'POST' })).status).toBe(200);
    expect(await answer).toMatchObject({ value: { text: expect.stringContaining('to break a deadlock') } });
    await Promise.all([first.stop(), second.stop()]);
  });

  test('spreads its records over both shards', async () => {
    const talks = Array.from({ length: 30 }, () => conversation('user', 'search', Date.now()));
    await deliver(cluster.ingestUrl, spansExport(talks.flat()));
    for (const server of cluster.servers)
      expect(await server.query('SELECT count() FROM a2ascope.records_local')).not.toBe('0');
  });

  test.each([1, 0])('outlives the death of server %i', (index) =>
    outlive(async () => {
      await cluster.servers[index].kill();
      await Promise.all([expectRefusals(), outlastHeartbeats()]);
      await cluster.servers[index].start();
    }),
  );

  test('outlives a server that hangs', () =>
    outlive(async () => {
      cluster.servers[1].freeze();
      await Promise.all([expectRefusals(), outlastHeartbeats()]).finally(cluster.servers[1].thaw);
    }));

  if (replicas > 1) {
    test('outlives the death of ZooKeeper', () =>
      outlive(async () => {
        await cluster.zooKeeper.kill();
        await Promise.all([expectRefusals(), outlastHeartbeats()]);
        await cluster.zooKeeper.start();
      }));
  }

  test('outlives a stop of every ingest collector', () =>
    outlive(async () => {
      await Promise.all(cluster.ingests.map((ingest) => ingest.kill('SIGTERM')));
      await outlastHeartbeats();
      expect((await status()).warnings).toEqual([expect.stringContaining('No ingest collector is running')]);
      await Promise.all(cluster.ingests.map((ingest) => ingest.start()));
    }));

  test('outlives the death of its load balancer', () =>
    outlive(async () => {
      await cluster.balancer.kill();
      await cluster.balancer.start();
    }));

  test('outlives the death of an ingest collector', () =>
    outlive(async (sender) => {
      await cluster.ingests[0].kill();
      await outlastHeartbeats();
      await sender.storeMore(2);
      await cluster.ingests[0].start();
    }));

  test('stores on while the full collector is dead', () =>
    outlive(async (sender) => {
      await cluster.full.kill();
      await sender.storeMore(4);
      await cluster.full.start();
    }));

  test('pages once for a real death, while a second full collector takes over from one that hung', async () => {
    const second = await cluster.addFull();
    await expect
      .poll(status, PATIENCE)
      .toMatchObject({ warnings: [expect.stringContaining('A second full collector')] });
    const { child } = cluster.full.process();
    child.kill('SIGSTOP');
    try {
      await bystander.stop('SIGKILL');
      await deliver(cluster.ingestUrl, heartbeatExport({ name: 'mortal' }, 0, { 'a2ascope.exit': 'crash' }));
      await expect.poll(() => pagesAbout('agent-down'), PATIENCE).toEqual(['firing agent-down mortal']);
      // It fell silent while its goodbye could have been missed.
      const findings = async () => (await second.get(`/findings?agent=${bystander.name}`)).items;
      await expect.poll(findings, PATIENCE).toMatchObject([{ kind: 'agent-down', confidence: 'suspected' }]);
    } finally {
      child.kill('SIGCONT');
    }
    await expect.poll(status, PATIENCE).toMatchObject({ warnings: [expect.stringContaining('This one stands by')] });
    expect((await second.get('/status')).collectors[0].monitoring).toBe(true);
    expect(pagesAbout('agent-down')).toHaveLength(1);
  });
}
