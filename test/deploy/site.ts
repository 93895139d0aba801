/** Runs containers as plain processes, with a free loopback port for each of theirs and a folder for each volume. */

import { once } from 'node:events';
import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { freePort, launch, type Running, tempDir } from '../support/processes.js';
import { IMAGE, layOutImage } from './image.js';

export type Probe = { tcp: number } | { http: number; path: string } | { command: string[] };

export interface Container {
  argv: string[];
  env: Record<string, string>;
  /** The folders that it may write to. */
  volumes: string[];
  /** What is mounted, by path. */
  files: Record<string, string>;
  probes: Probe[];
}

/** Containers that share an address: a pod, or one replica of a Compose service. */
export interface Host {
  name: string;
  ports: number[];
  containers: Container[];
}

/** For each `name:port` that containers dial, where it leads. */
export type Routes = Record<string, { host: string; port: number }[]>;

const DEFAULT_PORT = 4318;

/** `outside` has the loopback addresses of names that are not among the hosts. All ends with the test. */
export async function openSite(hosts: Host[], routes: Routes, outside: Record<string, string> = {}) {
  const scratch = tempDir();
  // nginx's workers are another user when the tests run as root.
  chmodSync(scratch.path, 0o755);
  const app = join(scratch.path, 'app');
  const script = layOutImage(app);
  const started = new Map<string, Running[]>();
  onTestFinished(async () => {
    for (const processes of [...started.values()].reverse()) await Promise.all(processes.map((one) => one.stop()));
    scratch.remove();
  });

  const free = new Map<string, number>();
  for (const key of hosts.flatMap(({ name, ports }) => ports.map((port) => `${name}:${port}`))) {
    let port = await freePort();
    while ([...free.values()].includes(port)) port = await freePort();
    free.set(key, port);
  }
  const portOf = (host: string, port: number | string) =>
    free.get(`${host}:${port}`) ?? fail(`${host} does not have port ${port}`);
  /** A name that leads nowhere is an error, so nothing but loopback is ever dialled. */
  function addressesOf(name: string): string[] {
    if (outside[name]) return [outside[name]];
    if (!routes[name]?.length) fail(`Nothing is at ${name}`);
    return routes[name].map(({ host, port }) => `127.0.0.1:${portOf(host, port)}`);
  }

  function localise({ name }: Host, container: Container) {
    const root = join(scratch.path, name);
    const mounts = [...container.volumes, ...Object.keys(container.files)];
    const address = (host: string, port: string) =>
      /^(127\.0\.0\.1|0\.0\.0\.0)$/.test(host) ? [`127.0.0.1:${portOf(name, port)}`] : addressesOf(`${host}:${port}`);
    const rewrite = (text: string) =>
      text
        .replace(/(?<=^|\s)\/[^\s;]+/g, (path) => (mounts.some((mount) => path.startsWith(mount)) ? root + path : path))
        // As nginx does with a name that has several addresses.
        .replace(/^ *(server|listen) ([\w.-]+):(\d+)(.*)/gm, (_, word, host, port, rest) =>
          address(host, port)
            .map((one) => `${word} ${one}${rest}`)
            .join('\n'),
        )
        // The public URL is only ever shown.
        .replace(/(?<!public-url: )http:\/\/([\w.-]+):(\d+)/g, (_, host, port) => `http://${address(host, port)[0]}`)
        .replaceAll('0.0.0.0', '127.0.0.1');

    for (const folder of container.volumes) mkdirSync(root + folder, { recursive: true });
    for (const [path, text] of Object.entries(container.files)) {
      mkdirSync(dirname(root + path), { recursive: true });
      writeFileSync(root + path, rewrite(text));
    }
    const env = Object.fromEntries(
      Object.entries(container.env).map(([key, value]) => {
        if (key === 'A2ASCOPE_PUBLIC_URL') return [key, value];
        return [key, key === 'PORT' ? String(portOf(name, value)) : rewrite(value)];
      }),
    );
    if (container.argv.includes('serve')) env.A2ASCOPE_PORT = String(portOf(name, DEFAULT_PORT));
    // tini only passes signals on, and reaps.
    const argv = (
      container.argv[0] === 'tini' ? container.argv.slice(container.argv.indexOf('--') + 1) : container.argv
    ).map((word, index, all) => (all[index - 1] === '--port' ? String(portOf(name, word)) : rewrite(word)));
    if (argv[0] === 'a2ascope') argv.splice(0, 1, process.execPath, script);
    // Without its volume, this would be the machine's own /data.
    if (IMAGE.volumes.includes(env.A2ASCOPE_DATA)) env.A2ASCOPE_DATA = join(root, 'not-mounted');
    return { argv, env };
  }

  async function probe(host: string, check: Probe, env: Record<string, string>): Promise<void> {
    if ('tcp' in check) {
      const socket = connect(portOf(host, check.tcp), '127.0.0.1');
      await once(socket, 'connect').finally(() => socket.destroy());
    } else if ('http' in check) {
      const reply = await fetch(`http://127.0.0.1:${portOf(host, check.http)}${check.path}`);
      if (!reply.ok) fail(`${check.path} gave ${reply.status}: ${await reply.text()}`);
    } else {
      const running = launch(check.command[0], check.command.slice(1), { cwd: app, env });
      if ((await running.exited).code !== 0) fail(`The health check failed: ${running.output()}`);
    }
  }

  /** Starts its containers in order, each once the one before has passed all its probes. */
  async function startHost(host: Host): Promise<void> {
    started.set(host.name, []);
    for (const container of host.containers) {
      const { argv, env } = localise(host, container);
      const running = launch(argv[0], argv.slice(1), { cwd: app, env });
      started.get(host.name).push(running);
      const passes = async () => {
        for (const check of container.probes) await probe(host.name, check, env);
      };
      const ended = running.exited.then(() => fail(`${host.name} has ended:\n${running.output()}`));
      await Promise.race([ended, vi.waitFor(passes, { timeout: 80_000, interval: 500 })]);
    }
  }

  return {
    /** Hosts that are named together start side by side. */
    start: (...names: string[]) =>
      Promise.all(names.map((name) => startHost(hosts.find((host) => host.name === name) ?? fail(`No ${name}`)))),
    stop: (name: string, signal?: NodeJS.Signals) => Promise.all(started.get(name).map((one) => one.stop(signal))),
    /** One for each replica. */
    urlsOf: (name: string) => addressesOf(name).map((address) => `http://${address}`),
    /** Where a host's path is on this machine. */
    pathOf: (name: string, path: string) => join(scratch.path, name, path),
  };
}

export function fail(message: string): never {
  throw new Error(message);
}
