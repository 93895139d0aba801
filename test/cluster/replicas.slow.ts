/** Two shards of two replicas. Whichever of them answers, it has all that was acknowledged. */

import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { sql } from '../../collector/src/store/clickhouse/sql.js';
import { faultOf, open, refusalOf } from '../store/clickhouse/opening.js';
import { settingsFor } from '../store/clickhouse-engine.js';
import { AT, addTraces, batch, drain, spanRecord } from '../store/things.js';
import { type ClickHouse, hasClickHouse, startClickHouse } from '../support/clickhouse.js';
import { hasZooKeeper } from '../support/zookeeper.js';

const CLUSTERS = {
  doubling: [{ servers: [0, 1] }, { servers: [2, 3], internalReplication: false }],
  uneven: [{ servers: [0, 1] }, { servers: [2] }],
  halved: [{ servers: [0] }, { servers: [2] }],
};

const newBatch = () => batch({ spans: Array.from({ length: 20 }, () => spanRecord()) });
const idsOf = ({ spans }) => spans.map(({ traceId }) => traceId).sort();

describe.runIf(hasClickHouse() && hasZooKeeper())('ClickHouse with replicas', { timeout: 240_000 }, () => {
  let clickHouse: ClickHouse;
  beforeAll(async () => {
    clickHouse = await startClickHouse({ shards: 2, replicas: 2, clusters: CLUSTERS });
  });
  afterAll(() => clickHouse?.stop());

  const through = (server: number, database: string) => ({
    ...settingsFor(clickHouse, database),
    url: `${clickHouse.servers[server].url}/${database}`,
  });

  /** Asks each server apart. Both of a shard's replicas must have the same. */
  async function countRecords(database: string): Promise<number> {
    const counts = clickHouse.servers.map(({ query }) => query(`SELECT count() FROM ${database}.records_local`));
    const [first, firstCopy, second, secondCopy] = (await Promise.all(counts)).map(Number);
    expect([firstCopy, secondCopy]).toEqual([first, second]);
    return first + second;
  }

  test('inserts that meet take turns, and each is on every replica once when it is acknowledged', async () => {
    const stores = await Promise.all([0, 1, 3].map((server) => open(through(server, 'busy'))));
    const stored = [];
    for (let round = 0; round < 5; round++) {
      stored.push(...(await Promise.all(stores.map((store) => addTraces(store, 20)))).flat());
      expect(await countRecords('busy')).toBe(stored.length);
    }
    expect(await stores[1].getBacklog()).toBe(stored.length);
    expect(await drain(stores[2])).toEqual(stored.sort());
  });

  test('while a replica lags, no other shows or acknowledges what it lacks', async () => {
    const [ahead, behind] = [await open(through(0, 'lag')), await open(through(1, 'lag'))];
    const [stored, refused] = [await addTraces(ahead, 20), newBatch()];
    const [leading, lagging] = clickHouse.servers;
    const count = async ({ query }) => Number(await query('SELECT count() FROM lag.records_local'));
    await lagging.query('SYSTEM STOP FETCHES lag.records_local');
    for (const _attempt of ['first', 'retry'])
      expect(await faultOf(ahead.append(refused, AT))).toMatch(/^a replica of ClickHouse is down or behind/);
    const onFirstShard = sql`SELECT count() FROM ${ahead.connection.local('records')}`;
    expect(await count(leading)).toBeGreaterThan(await count(lagging));
    expect(await ahead.connection.values(onFirstShard)).toEqual([await count(lagging)]);
    for (const store of [ahead, behind]) expect(await store.getTraces(stored)).toHaveLength(20);

    await lagging.query('SYSTEM START FETCHES lag.records_local');
    await behind.append(refused, AT);
    expect(await drain(behind)).toEqual([...stored, ...idsOf(refused)].sort());
    expect(await ahead.getStatus()).toMatchObject({ spans: 40, backlog: 0 });
  });

  test('a replica that has lost its tables is given them again, and is not read until it has every row', async () => {
    const stored = await addTraces(await open(through(0, 'lost')), 40);
    await clickHouse.servers[1].query('DROP DATABASE lost');
    const store = await vi.waitFor(() => open(through(1, 'lost')), { timeout: 90_000 });
    expect(await countRecords('lost')).toBe(40);
    expect(await drain(store)).toEqual(stored.sort());
  });

  test('a set-up in which a replica could lack rows, or have them twice, is refused', async () => {
    const { nodes } = through(0, 'any');
    const refusal = (database: string, more: object) => refusalOf({ ...through(0, database), ...more });
    for (const given of [[], nodes.slice(1), [nodes[0], ...nodes.slice(0, 3)]])
      expect(await refusal('few', { nodes: given })).toMatch(/each of the 4 servers .* has to be given once/);
    expect(await refusal('uneven', { cluster: 'uneven' })).toMatch(/the same number of replicas/);
    expect(await refusal('doubling', { cluster: 'doubling' })).toMatch(/internal_replication/);

    const halved = { cluster: 'halved', nodes: [nodes[0], nodes[2]] };
    await open({ ...through(0, 'plain'), ...halved });
    expect(await refusal('plain', {})).toMatch(/was made without replicas/);
    await open(through(0, 'whole'));
    expect(await refusal('whole', halved)).toMatch(/Keeper knows 2 replicas .* lists 1/);
    expect(await refusal('whole', { ...halved, nodes })).toMatch(/number 2 must be in one shard/);
  });
});
