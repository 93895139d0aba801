import { existsSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { readAccess } from '../../collector/src/cli/access.js';
import { Configuration } from '../../collector/src/cli/configuration.js';
import { resolveSettings } from '../../collector/src/cli/resolve-settings.js';
import { SERVE_SETTINGS } from '../../collector/src/cli/settings.js';
import { bearer, TOKEN_ENV, TOKENS } from '../access/tokens.js';
import { hasClickHouse, startClickHouse } from '../support/clickhouse.js';
import { hasProgram } from '../support/programs.js';
import { readCompose, readServices } from './compose-file.js';
import { IMAGE } from './image.js';
import { openSite } from './site.js';
import { askTravel, expectDashboard, expectVisit, read } from './visiting.js';

const services = readServices();
const inProfile = (profile?: string) =>
  Object.keys(services).filter((name) => services[name].profiles?.[0] === profile);

test('the collector alone starts by default, and needs no token only because its port stays on this machine', () => {
  expect(inProfile(undefined)).toEqual(['collector']);
  expect(Object.values(services).flatMap(({ ports = [] }) => ports)).toEqual([
    expect.stringMatching(/^127\.0\.0\.1:4318:/),
    expect.stringMatching(/^127\.0\.0\.1:4319:/),
  ]);

  // The processes below listen on loopback, where this rule does not apply.
  const admit = (env: Record<string, string>) => {
    const settings = resolveSettings(SERVE_SETTINGS, {}, env, new Configuration('a2ascope.yaml', '', env), '.');
    return readAccess(settings, settings.host);
  };
  expect(() => admit(IMAGE.env)).toThrow('Set A2ASCOPE_INGEST_TOKEN');
  for (const name of ['collector', 'full', 'ingest'])
    expect(admit({ ...IMAGE.env, ...services[name].environment })).toMatchObject({ listensOnLoopback: false });
});

test('the demo profile passes its health checks, and all its agents report', { timeout: 240_000 }, async () => {
  const { hosts, routes } = readCompose({});
  const site = await openSite(hosts, routes);
  const [url] = site.urlsOf('published:4318');
  await site.start('collector-1');
  await expectDashboard(url);
  expect(existsSync(site.pathOf('collector-1', '/data/a2ascope.db'))).toBe(true);

  const awaited = Object.keys(services.traffic.depends_on);
  expect(inProfile('demo')).toEqual([...awaited, 'traffic']);
  await site.start(...awaited.map((name) => `${name}-1`));
  await site.start('traffic-1');
  await expectVisit(url, 'Lisbon', ['client', 'server']);
  await expect
    .poll(() => read(url, '/conversations?q=checkout'), { timeout: 60_000, interval: 250 })
    .toMatchObject({ items: [{ status: 'completed', errorCount: 0, agents: { length: 5 } }] });
});

test.runIf(hasClickHouse() && hasProgram('nginx', 'nginx-light'))(
  'the scaled profile, with tokens, shows calls through its balancer and outlives an ingest collector',
  { timeout: 240_000 },
  async () => {
    const variables = {
      ...TOKEN_ENV,
      A2ASCOPE_CLICKHOUSE_PASSWORD: 'wide-orchard',
      DEMO_ENDPOINT: 'http://balancer:4318',
    };
    const { CLICKHOUSE_USER: user, CLICKHOUSE_PASSWORD: password } = readServices(variables).clickhouse.environment;
    const clickHouse = await startClickHouse({ login: { user, password } });
    onTestFinished(() => clickHouse.stop());
    const { hosts, routes } = readCompose(variables);
    const site = await openSite(hosts, routes, { 'clickhouse:8123': new URL(clickHouse.url).host });
    expect(inProfile('scaled')).toEqual(['balancer', 'full', 'ingest', 'clickhouse']);
    await site.start('full-1', 'ingest-1', 'ingest-2');
    await site.start('balancer-1', 'forecast-1', 'weather-1', 'travel-1');
    const [[url], [travel]] = [site.urlsOf('published:4319'), site.urlsOf('travel:8080')];

    await askTravel(travel, 'Lisbon');
    await expectVisit(url, 'Lisbon', ['client', 'server'], TOKENS.read);
    await expectDashboard(url);
    expect(await read(url, '/conversations')).toEqual({ refused: 401 });
    expect(await read(url, '/instances/nobody/commands', TOKENS.ingest)).toMatchObject({ items: [] });
    const hasStored = async (collector: string) =>
      /outcome="stored"\} [1-9]/.test(
        await (await fetch(`${collector}/metrics`, { headers: bearer(TOKENS.read) })).text(),
      );
    const collectors = [...site.urlsOf('ingest:4318'), ...site.urlsOf('full:4318')];
    await expect.poll(() => Promise.all(collectors.map(hasStored))).toEqual([true, true, false]);

    await site.stop('ingest-1', 'SIGKILL');
    const headers = { ...bearer(TOKENS.ingest), 'content-type': 'application/json' };
    const post = async () => (await fetch(`${url}/v1/traces`, { method: 'POST', headers, body: '{}' })).status;
    expect(await Promise.all([post(), post(), post()])).toEqual([200, 200, 200]);
    await askTravel(travel, 'Lyon');
    await expectVisit(url, 'Lyon', ['client', 'server'], TOKENS.read);
  },
);
