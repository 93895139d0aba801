/** Real ClickHouse servers on free loopback ports. Benchmarks use this too, so it does without the test runner. */

import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { type IncomingMessage, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { issueCertificate } from './certificates.js';
import { freePort, launch, type Running, tempDir } from './processes.js';
import { reportMissing } from './programs.js';
import { startZooKeeper } from './zookeeper.js';

export interface ClickHouseOptions {
  /** More than one makes a cluster, with a server for each shard. */
  shards?: number;
  /** Servers for each shard. More than one starts a ZooKeeper too. */
  replicas?: number;
  /** More clusters of the same servers, by name. Each shard is given as its servers' indexes. */
  clusters?: Record<string, Shard[]>;
  /** The only user who may log in. Without one, that is `default`, with no password. */
  login?: { user: string; password: string };
  /** HTTPS alone, with a certificate from a private authority. */
  tls?: boolean;
}

type Shard = { servers: number[]; internalReplication?: boolean };

export type ClickHouse = Awaited<ReturnType<typeof startClickHouse>>;
export type ClickHouseServer = ReturnType<typeof defineServer>;

const CLUSTER = 'scope';
const START_MS = 90_000;
const ADVICE =
  'These tests need clickhouse-server. On Debian, .ci/unpack-clickhouse gets it without starting a system service';

const program = [
  ...(process.env.PATH ?? '').split(delimiter),
  '/usr/sbin',
  join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'a2ascope/clickhouse'),
]
  .map((folder) => join(folder, 'clickhouse-server'))
  .find((path) => existsSync(path));

/** If not, this says how to get it, and in CI it throws. */
export const hasClickHouse = (): boolean => program !== undefined || reportMissing(ADVICE);

type Ports = { http: number; tcp: number; interserver: number };
type Network = { ports: Ports[]; zooKeeperPort?: number };
type Certificate = ReturnType<typeof issueCertificate>;

const escaped = (value: string): string => value.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);

function describeUsers({ login }: ClickHouseOptions): string {
  const user = (name: string, password: string) => `<${name}>
    <password_sha256_hex>${createHash('sha256').update(password).digest('hex')}</password_sha256_hex>
    <networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>
  </${name}>`;
  const users = login ? user(login.user, login.password) : user('default', '');
  return `<yandex><profiles><default/></profiles><quotas><default/></quotas><users>${users}</users></yandex>`;
}

function describeClusters(
  { ports }: Network,
  { login, shards = 1, replicas = 1, clusters }: ClickHouseOptions,
): string {
  const credentials = login ? `<user>${login.user}</user><password>${escaped(login.password)}</password>` : '';
  const replica = (index: number) =>
    `<replica><host>127.0.0.1</host><port>${ports[index]?.tcp}</port>${credentials}</replica>`;
  const shard = ({ servers, internalReplication = servers.length > 1 }: Shard) =>
    `<shard><internal_replication>${internalReplication}</internal_replication>${servers.map(replica).join('')}</shard>`;
  const whole = Array.from({ length: shards }, (_, number) => ({
    servers: Array.from({ length: replicas }, (__, index) => number * replicas + index),
  }));
  return Object.entries({ [CLUSTER]: whole, ...clusters })
    .map(([name, own]) => `<${name}>${own.map(shard).join('')}</${name}>`)
    .join('');
}

function describeServer(folder: string, own: Ports, all: Network, options: ClickHouseOptions, tls?: Certificate) {
  const replication = all.zooKeeperPort
    ? `<interserver_http_port>${own.interserver}</interserver_http_port>
      <macros><replica>r${own.tcp}</replica></macros>
      <zookeeper>
        <node><host>127.0.0.1</host><port>${all.zooKeeperPort}</port></node><session_timeout_ms>10000</session_timeout_ms>
      </zookeeper>`
    : '';
  const http = tls
    ? `<https_port>${own.http}</https_port>
      <openSSL><server>
        <certificateFile>${tls.cert}</certificateFile><privateKeyFile>${tls.key}</privateKeyFile>
        <verificationMode>none</verificationMode>
      </server></openSSL>`
    : `<http_port>${own.http}</http_port>`;
  return `<yandex>
    <logger><level>warning</level><console>1</console></logger>
    <listen_host>127.0.0.1</listen_host>${http}<tcp_port>${own.tcp}</tcp_port>
    <display_name>test</display_name><interserver_http_host>127.0.0.1</interserver_http_host>
    <disable_internal_dns_cache>1</disable_internal_dns_cache>
    <path>${folder}/data/</path><tmp_path>${folder}/tmp/</tmp_path>
    <users_config>users.xml</users_config><default_profile>default</default_profile>
    <mark_cache_size>5368709120</mark_cache_size><timezone>UTC</timezone><keep_alive_timeout>3</keep_alive_timeout>
    <remote_servers>${describeClusters(all, options)}</remote_servers>${replication}
  </yandex>`;
}

function defineServer(folder: string, own: Ports, all: Network, options: ClickHouseOptions, tls?: Certificate) {
  mkdirSync(folder);
  writeFileSync(join(folder, 'config.xml'), describeServer(folder, own, all, options, tls));
  writeFileSync(join(folder, 'users.xml'), describeUsers(options));
  const url = `${tls ? 'https' : 'http'}://127.0.0.1:${own.http}`;
  let running: Running | undefined;

  /** Resolves to the answer as text. */
  async function query(sql: string): Promise<string> {
    const request = (tls ? secureRequest : plainRequest)(url, {
      method: 'POST',
      agent: false,
      ca: tls && readFileSync(tls.ca),
      auth: options.login && `${options.login.user}:${options.login.password}`,
    });
    const [response] = (await once(request.end(sql), 'response')) as [IncomingMessage];
    const answer = (await text(response)).trim();
    if (response.statusCode !== 200) throw new Error(answer);
    return answer;
  }

  return {
    url,
    /** Where its tables are. */
    dataFolder: join(folder, 'data'),
    query,
    /** Undefined while it is down. */
    pid: () => running?.child.pid,
    output: () => running?.output() ?? '',
    /** Resolves once it answers. After `kill`, it comes back with the same ports and data. */
    async start(): Promise<void> {
      running ??= launch(program as string, [`--config-file=${join(folder, 'config.xml')}`], { cwd: folder });
      const { child, output } = running;
      for (const deadline = Date.now() + START_MS; !(await query('SELECT 1').catch(() => '')); await sleep(50)) {
        if (child.exitCode !== null || child.signalCode !== null || Date.now() > deadline)
          throw new Error(`ClickHouse did not start:\n${output()}`);
      }
    },
    async kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
      await running?.stop(signal);
      running = undefined;
    },
    /** Makes it hang: connections are accepted, and nothing is answered until `thaw`. */
    freeze: () => void running?.child.kill('SIGSTOP'),
    thaw: () => void running?.child.kill('SIGCONT'),
  };
}

export async function startClickHouse(options: ClickHouseOptions = {}) {
  if (!program) throw new Error(ADVICE);
  const scratch = tempDir();
  const tls = options.tls ? issueCertificate(scratch.path) : undefined;
  const free = new Set<number>();
  const { shards = 1, replicas = 1 } = options;
  const zooKeeper = replicas > 1 ? await startZooKeeper(scratch.path) : undefined;
  while (free.size < 3 * shards * replicas) free.add(await freePort());
  const numbers = [...free];
  const take = () => numbers.pop() as number;
  const ports = Array.from({ length: shards * replicas }, () => ({ http: take(), tcp: take(), interserver: take() }));
  const network = { ports, zooKeeperPort: zooKeeper?.port };
  const servers = ports.map((own, index) => defineServer(join(scratch.path, `${index}`), own, network, options, tls));
  const [first] = servers as [ClickHouseServer];
  const cluster = servers.length > 1 ? CLUSTER : undefined;

  async function stop(): Promise<void> {
    await Promise.all(servers.map((server) => server.kill()));
    await zooKeeper?.kill();
    scratch.remove();
  }
  await Promise.all(servers.map((server) => server.start())).catch(async (error) => {
    await stop();
    throw error;
  });

  return {
    /** The first server's. */
    url: first.url,
    query: first.query,
    servers,
    cluster,
    zooKeeper,
    caFile: tls?.ca,
    /** What points a collector at a database here. It need not exist yet. */
    environment: (database: string, server = first): Record<string, string> => ({
      A2ASCOPE_CLICKHOUSE: `${server.url}/${database}`,
      ...(cluster && {
        A2ASCOPE_CLICKHOUSE_CLUSTER: cluster,
        A2ASCOPE_CLICKHOUSE_NODE: servers.map(({ url }) => url).join(),
      }),
      ...(tls && { A2ASCOPE_CLICKHOUSE_CA: tls.ca }),
      ...(options.login && {
        A2ASCOPE_CLICKHOUSE_USER: options.login.user,
        A2ASCOPE_CLICKHOUSE_PASSWORD: options.login.password,
      }),
    }),
    stop,
  };
}
