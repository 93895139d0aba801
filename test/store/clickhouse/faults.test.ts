import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hasClickHouse, startClickHouse } from '../../support/clickhouse.js';
import { settingsFor } from '../clickhouse-engine.js';
import { AT, addTraces, batch, conversation, drain, spanRecord } from '../things.js';
import { faultOf, open, refusalOf } from './opening.js';

describe.runIf(hasClickHouse())('ClickHouse', () => {
  test('with a shard down nothing is answered in part, and all that was acknowledged is there afterwards', async () => {
    const clickHouse = await startClickHouse({ shards: 2 });
    onTestFinished(clickHouse.stop);
    const settings = settingsFor(clickHouse, 'scope');
    const [store] = await Promise.all([open(settings), open(settings)]);
    const stored = await addTraces(store, 40);
    await store.saveDerived(stored.map((id) => conversation([{ id }])));
    for (const { query } of clickHouse.servers)
      expect(Number(await query('SELECT count() FROM scope.records_local'))).toBeGreaterThan(0);

    await clickHouse.servers[1].kill();
    const refused = batch({ spans: Array.from({ length: 40 }, () => spanRecord()) });
    const attempts = [store.append(refused, AT), store.getStatus(), store.readFeed(1), store.getTraces(stored)];
    const more = [store.getFacts('a'), store.findConversations({}, { limit: 1 }), store.measureSpace()];
    for (const fault of await Promise.all([...attempts, ...more].map(faultOf)))
      expect(fault).toMatch(/^a shard of ClickHouse does not answer/);

    await clickHouse.servers[1].start();
    await store.append(refused, AT);
    expect(await drain(store)).toEqual([...stored, ...refused.spans.map(({ traceId }) => traceId)].sort());
    expect(await store.getStatus()).toEqual({ spans: 80, backlog: 0, judging: 40 });

    expect(await refusalOf({ url: settings.url })).toMatch(/was made for a cluster/);
    expect(await refusalOf({ ...settings, cluster: 'other' })).toMatch(/no cluster named other/);
    expect(await refusalOf({ url: `${clickHouse.url}/fresh`, cluster: settings.cluster })).toMatch(/no Keeper/);
  });

  test('a server that hangs or is gone is a fault, and a wrong login or certificate is told apart from one', async () => {
    const login = { user: 'scope', password: 'p@ss/wörd' };
    const clickHouse = await startClickHouse({ login, tls: true });
    onTestFinished(clickHouse.stop);
    const {
      url,
      servers: [server],
    } = clickHouse;
    const ca = readFileSync(clickHouse.caFile, 'utf8');
    expect(await refusalOf({ url, ...login })).toMatch(/no TLS connection/);
    expect(await refusalOf({ url, ca, user: login.user, password: 'wrong' })).toMatch(
      /refuses the user or the password$/,
    );
    expect(await refusalOf({ url: `${url}/a;b`, ca, ...login })).toMatch(/may have only letters/);
    expect(await refusalOf({ url: 'tcp://user:secret@127.0.0.1' })).toBe(
      'the URL of ClickHouse must begin with http:// or https://',
    );

    const inUrl = { url: url.replace('//', `//${login.user}:${encodeURIComponent(login.password)}@`), ca };
    const [store, impatient] = [await open(inUrl), await open({ ...inUrl, timeoutMs: 3000 })];
    await addTraces(store, 1);
    server.freeze();
    expect(await faultOf(impatient.getBacklog())).toMatch(/no answer in 3 s$/);
    await server.kill();
    expect(await faultOf(store.getBacklog())).toMatch(/^ClickHouse at 127.0.0.1:\d+ does not answer/);
    await server.start();
    expect(await store.getBacklog()).toBe(1);
  });
});
