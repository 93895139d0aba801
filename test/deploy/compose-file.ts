/** docker-compose.yml, as the hosts that Compose would start. */

import { parse } from 'yaml';
import { readRepoFile } from '../support/repo-file.js';
import { IMAGE } from './image.js';
import type { Container, Host, Routes } from './site.js';

export function readServices(variables: Record<string, string> = {}) {
  const interpolate = (_: unknown, value: unknown) =>
    typeof value === 'string' ? value.replace(/\$\{(\w+):-(.*?)\}/g, (_, name, or) => variables[name] || or) : value;
  return parse(readRepoFile('docker-compose.yml'), interpolate, { merge: true }).services;
}

function containerOf(service, port: number): Container {
  const image = service.build ? IMAGE : undefined;
  const mounts: string[][] = (service.volumes ?? []).map((mount: string) => mount.split(':'));
  const isFile = ([source]: string[]) => source.startsWith('./');
  const { disable, test } = service.healthcheck ?? {};
  const check = test?.slice(1) ?? image?.healthCheck;
  return {
    argv: service.entrypoint ?? [...IMAGE.entrypoint, ...(service.command?.split(' ') ?? IMAGE.command)],
    env: { ...image?.env, ...service.environment },
    volumes: ['/tmp', ...(image?.volumes ?? []), ...mounts.filter((one) => !isFile(one)).map(([, path]) => path)],
    files: Object.fromEntries(mounts.filter(isFile).map(([source, path]) => [path, readRepoFile(source)])),
    // Each try of a health check is a process, so the port is waited for first.
    probes: disable ? [] : [{ tcp: port }, ...(check ? [{ command: check }] : [])],
  };
}

/** A replica is named `SERVICE-NUMBER`, from 1. ClickHouse is left to the test, as its image's start-up cannot be run. */
export function readCompose(variables: Record<string, string>): { hosts: Host[]; routes: Routes } {
  const { clickhouse: _, ...services } = readServices(variables);
  const hosts: Host[] = [];
  const routes: Routes = {};
  for (const [name, service] of Object.entries(services)) {
    const port = Number(service.environment?.PORT ?? 4318);
    const replicas = Array.from({ length: service.deploy?.replicas ?? 1 }, (_, index) => `${name}-${index + 1}`);
    hosts.push(
      ...replicas.map((replica) => ({ name: replica, ports: [port], containers: [containerOf(service, port)] })),
    );
    routes[`${name}:${port}`] = replicas.map((host) => ({ host, port }));
    for (const published of service.ports ?? []) {
      const [, outer, inner] = published.split(':');
      routes[`published:${outer}`] = [{ host: replicas[0], port: Number(inner) }];
    }
  }
  return { hosts, routes };
}
