import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createChannel } from '../../collector/src/alerts/channels/index.js';
import { freePort, launch, tempDir } from '../support/processes.js';
import { hasProgram } from '../support/programs.js';
import { startHttpReceiver } from './channel-receivers.js';
import { NEVER, resolved, sampleAlert, sampleNotice } from './sample-notices.js';

const PROGRAM = 'prometheus-alertmanager';

async function startAlertmanager(webhookUrl: string | undefined): Promise<string> {
  const folder = tempDir();
  const configuration = {
    route: { receiver: 'team', group_by: ['alertname'], group_wait: '0s', group_interval: '1s' },
    receivers: [{ name: 'team', webhook_configs: [{ url: webhookUrl }] }],
  };
  writeFileSync(join(folder.path, 'alertmanager.yml'), JSON.stringify(configuration));
  const address = `127.0.0.1:${await freePort()}`;
  const running = launch(PROGRAM, [
    `--config.file=${join(folder.path, 'alertmanager.yml')}`,
    `--storage.path=${folder.path}`,
    `--web.listen-address=${address}`,
    `--web.external-url=http://${address}/under/a/path`,
    '--cluster.listen-address=',
  ]);
  onTestFinished(async () => {
    await running.stop();
    folder.remove();
  });
  await running.waitFor(/Listening on/);
  return `http://${address}/under/a/path`;
}

test.skipIf(!hasProgram(PROGRAM))('a real Alertmanager fires and resolves what is forwarded to it', async () => {
  const downstream = await startHttpReceiver('webhook');
  const url = await startAlertmanager(downstream.spec.url);
  const channel = createChannel({ name: 'forward', type: 'alertmanager', url: `${url}/` });
  const active = async () => (await fetch(`${url}/api/v2/alerts`)).json();
  // Its clock is a day ahead.
  const alert = sampleAlert('"天気"\n<b>', { sinceMs: Date.now() + 86_400_000 });

  const sentMs = Date.now();
  expect(await channel.send(sampleNotice([alert]), NEVER)).toEqual({ outcome: 'sent' });
  expect(await channel.send(sampleNotice([{ ...alert, isNews: false }], 'reminder'), NEVER)).toEqual({
    outcome: 'sent',
  });
  const held = await active();
  expect(held).toMatchObject([{ labels: alert.labels, generatorURL: alert.link, status: { state: 'active' } }]);
  expect(Date.parse(held[0].endsAt)).toBeGreaterThan(sentMs + 3 * Number(channel.refreshMs));
  await expect.poll(() => downstream.bodies().at(-1)?.status).toBe('firing');

  // What it passes on is what our own webhook says, and it meets the schema to which ours is held.
  const direct = await startHttpReceiver('webhook');
  await createChannel(direct.spec).send(sampleNotice([alert]), NEVER);
  const [{ alerts, externalURL: _, ...group }] = direct.bodies();
  const [{ startsAt: _start, fingerprint: _id, ...same }] = alerts;
  expect(downstream.bodies()[0]).toMatchObject({ ...group, alerts: [same] });

  const byFullPath = createChannel({ name: 'forward', type: 'alertmanager', url: `${url}/api/v2/alerts` });
  const ending = sampleNotice([resolved(alert, Date.now())], 'resolved');
  expect(await byFullPath.send(ending, NEVER)).toEqual({ outcome: 'sent' });
  await expect.poll(() => downstream.bodies().at(-1)?.status).toBe('resolved');
  expect(await active()).toEqual([]);
  expect(downstream.breaches).toEqual([]);
});
