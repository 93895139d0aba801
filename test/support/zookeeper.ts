/** Debian's ZooKeeper on a free loopback port, for ClickHouse's replicas. */

import { existsSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, launch, type Running } from './processes.js';
import { hasProgram, reportMissing } from './programs.js';

const JAR = '/usr/share/java/zookeeper.jar';
const START_MS = 90_000;

export const hasZooKeeper = (): boolean =>
  hasProgram('java', 'default-jre-headless') &&
  (existsSync(JAR) || reportMissing('These tests need ZooKeeper. On Debian: apt-get install libzookeeper-java'));

export async function startZooKeeper(folder: string) {
  const [port, file] = [await freePort(), join(folder, 'zoo.cfg')];
  const settings = {
    ...{ dataDir: join(folder, 'zookeeper'), clientPortAddress: '127.0.0.1', clientPort: port, tickTime: 1000 },
    ...{ 'admin.enableServer': false, forceSync: 'no' },
  };
  writeFileSync(
    file,
    Object.entries(settings)
      .map((pair) => pair.join('='))
      .join('\n'),
  );
  const isServing = () => {
    const socket = connect(port, '127.0.0.1').setTimeout(1000, () => socket.destroy());
    socket.write('srvr');
    return text(socket).then(
      (answer) => answer.includes('Mode:'),
      () => false,
    );
  };
  let running: Running;

  /** After `kill`, it comes back with the same port and data. */
  async function start(): Promise<void> {
    const tuning = ['-Xmx512m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1'];
    running = launch('java', [...tuning, '-cp', JAR, 'org.apache.zookeeper.server.ZooKeeperServerMain', file]);
    for (const deadline = Date.now() + START_MS; !(await isServing()); await sleep(100)) {
      if (running.child.exitCode === null && Date.now() < deadline) continue;
      await running.stop('SIGKILL');
      throw new Error(`ZooKeeper did not start:\n${running.output()}`);
    }
  }
  await start();
  return { port, start, kill: () => running.stop('SIGKILL') };
}
