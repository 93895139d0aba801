/** The part of the settings that says where ClickHouse is. */

import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { ClickHouseSettings } from '../store/clickhouse/connection.js';
import { UsageError } from './configuration.js';
import type { Settings, STORE_SETTINGS } from './settings.js';

export type StoreSettings = Pick<Settings, (typeof STORE_SETTINGS)[number]>;

/** Undefined when the store is SQLite. */
export function readClickHouse(settings: StoreSettings): ClickHouseSettings | undefined {
  const { 'clickhouse-user': user, 'clickhouse-password': password, 'clickhouse-ca': caPath } = settings;
  const { 'clickhouse-cluster': cluster, 'clickhouse-node': nodes } = settings;
  if (!settings.clickhouse) {
    const stray = Object.entries({ user, ca: caPath, cluster, node: nodes[0] }).find(([, value]) => value);
    if (stray) throw new UsageError(`--clickhouse-${stray[0]} needs --clickhouse, the server's URL`);
    return undefined;
  }
  const url = new URL(settings.clickhouse);
  if (nodes.length > 0 && !cluster) throw new UsageError('--clickhouse-node needs --clickhouse-cluster');
  if (caPath && url.protocol !== 'https:')
    throw new UsageError('--clickhouse-ca needs an https:// URL in --clickhouse');
  return { url: url.href, user, password, ca: caPath && readAuthority(caPath), cluster, nodes };
}

/** Without the user and the password. */
export function describeClickHouse({ url }: ClickHouseSettings): string {
  const { origin, pathname } = new URL(url);
  return `ClickHouse at ${origin}${pathname.replace(/\/$/, '')}`;
}

function readAuthority(path: string): string {
  try {
    const pem = readFileSync(path, 'utf8');
    new X509Certificate(pem);
    return pem;
  } catch (error) {
    throw new UsageError(`Cannot use ${path} as a PEM certificate: ${(error as Error).message}`);
  }
}
