import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { hasClickHouse, startClickHouse } from '../support/clickhouse.js';
import { repoRoot } from '../support/processes.js';
import { readRepoFile } from '../support/repo-file.js';
import { IMAGE } from './image.js';
import { containersOf, readManifest, readManifests, secretOf } from './manifests.js';
import { openSite } from './site.js';
import { askTravel, expectDashboard, expectVisit, read } from './visiting.js';

const AGENTS = ['instrumented-agent.yaml', 'proxy-sidecar.yaml'];
const READ_TOKEN = secretOf('a2ascope', 'read-token');

test.each(readdirSync(join(repoRoot, 'deploy/kubernetes')))('in %s, every container is confined and probed', (file) => {
  const deployments = readManifest(file).filter(({ kind }) => kind === 'Deployment');
  expect(deployments).not.toEqual([]);
  for (const { selector, template } of deployments.map(({ spec }) => spec)) {
    expect(template.metadata.labels).toMatchObject(selector.matchLabels);
    const { runAsNonRoot, runAsUser, runAsGroup } = template.spec.securityContext;
    expect([runAsNonRoot, `${runAsUser}:${runAsGroup}`]).toEqual([true, IMAGE.user]);
    for (const container of containersOf(template.spec)) {
      expect(container).toMatchObject({
        image: `a2ascope:${JSON.parse(readRepoFile('package.json')).version}`,
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ['ALL'] },
        },
        resources: { requests: { cpu: expect.anything() }, limits: { memory: expect.anything() } },
        livenessProbe: { tcpSocket: expect.anything() },
      });
    }
  }
});

test('a call from the instrumented agent through the sidecar outlives the pod that stored it', {
  timeout: 240_000,
}, async () => {
  const { hosts, routes } = readManifests('collector.yaml', ...AGENTS);
  const site = await openSite(hosts, routes);
  await site.start(...hosts.map(({ name }) => name));
  const [url] = site.urlsOf('a2ascope:4318');
  await askTravel(site.urlsOf('travel:8080')[0], 'Lisbon');
  await expectVisit(url, 'Lisbon', ['client', 'proxy'], READ_TOKEN);
  await expectDashboard(url);
  expect(await read(url, '/conversations')).toEqual({ refused: 401 });

  await site.stop('a2ascope-1');
  expect(existsSync(site.pathOf('a2ascope-1', '/data/a2ascope.db'))).toBe(true);
  await site.start('a2ascope-1');
  await expectVisit(url, 'Lisbon', ['client', 'proxy'], READ_TOKEN);
  // Neither the probes nor the card have left anything to complain of.
  expect(await read(url, '/findings', READ_TOKEN)).toMatchObject({ items: [] });
});

test.runIf(hasClickHouse())('the same agents work with the scaled collectors', { timeout: 240_000 }, async () => {
  const login = { user: 'a2ascope', password: secretOf('a2ascope-clickhouse', 'password') };
  const clickHouse = await startClickHouse({ login });
  onTestFinished(() => clickHouse.stop());
  const { hosts, routes } = readManifests('scaled.yaml', ...AGENTS);
  const site = await openSite(hosts, routes, { 'clickhouse:8123': new URL(clickHouse.url).host });
  await site.start(...hosts.map(({ name }) => name));
  await askTravel(site.urlsOf('travel:8080')[0], 'Lisbon');
  await expectVisit(site.urlsOf('a2ascope:4318')[0], 'Lisbon', ['client', 'proxy'], READ_TOKEN);
  const others = site.urlsOf('a2ascope-ingest:4318').map((url) => read(url, '/conversations', READ_TOKEN));
  expect(await Promise.all(others)).toEqual([{ refused: 404 }, { refused: 404 }]);
  // An ingest collector has no volume, and its root is read-only.
  expect(existsSync(site.pathOf('a2ascope-ingest-1', 'not-mounted'))).toBe(false);
});
