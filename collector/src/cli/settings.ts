/** Each flag is also an environment variable and a key of a2ascope.yaml. */

import { resolve } from 'node:path';
import type { Role } from '../api/schemas/status.js';
import { DURATION_EXAMPLE, parseDuration } from '../model/durations.js';
import { parseSize } from '../model/sizes.js';
import { CHECK_SETTINGS, type CheckSettings } from './check/settings.js';
import {
  baseUrl,
  daysOrOff,
  nonEmpty,
  orOff,
  pemFile,
  type Setting,
  switchFor,
  tokensTo,
  webUrl,
} from './setting-kinds.js';

export interface Settings extends CheckSettings {
  host: string;
  port: number;
  data: string;
  clickhouse: string | undefined;
  'clickhouse-user': string | undefined;
  'clickhouse-password': string | undefined;
  'clickhouse-ca': string | undefined;
  'clickhouse-cluster': string | undefined;
  'clickhouse-node': string[];
  role: Role;
  name: string | undefined;
  endpoint: string;
  'capture-route': string[];
  'stall-after': number;
  'break-deadlocks': boolean;
  'max-depth': number | undefined;
  webhook: string[];
  'public-url': string | undefined;
  'group-wait': number;
  'repeat-interval': number;
  retention: number;
  'history-retention': number;
  'max-size': number;
  'abandon-after': number;
  'ingest-token': string[];
  'read-token': string[];
  'admin-token': string[];
  'allow-anonymous': boolean;
  'tls-cert': string | undefined;
  'tls-key': string | undefined;
  target: string | undefined;
  advertise: string | undefined;
  'keep-card': boolean;
  'rewrite-host': boolean;
}

export type SettingName = keyof Settings;

export const SETTINGS: { [Name in SettingName]: Setting<Settings[Name]> } = {
  host: {
    argument: 'address',
    help: 'the address to listen on',
    fallback: '127.0.0.1',
    expected: 'an address such as 127.0.0.1',
    parse: nonEmpty,
  },
  port: {
    argument: 'number',
    help: 'the port for OTLP, the API and the dashboard; 0 takes a free one',
    fallback: 4318,
    expected: 'a port from 0 to 65535',
    parse: (text) => (/^\d{1,5}$/.test(text.trim()) && Number(text) <= 65535 ? Number(text) : undefined),
  },
  data: {
    argument: 'folder',
    help: 'where the store is kept',
    fallback: '.a2ascope',
    expected: 'a folder',
    parse: (text, folder) => nonEmpty(text) && resolve(folder, text),
  },
  clickhouse: {
    argument: 'url',
    help: "keep the store in this ClickHouse database, in place of SQLite's file",
    fallback: undefined,
    expected: 'a URL such as http://127.0.0.1:8123/a2ascope, of the HTTP interface and with no query',
    isSecret: true,
    parse: (text) => (/[?#]/.test(text) ? undefined : webUrl(text)),
  },
  'clickhouse-user': {
    argument: 'name',
    help: 'the user to log in to ClickHouse as',
    fallback: undefined,
    expected: 'a name',
    parse: nonEmpty,
  },
  'clickhouse-password': {
    argument: 'password',
    help: "that user's password",
    fallback: undefined,
    expected: 'a password',
    isSecret: true,
    hasNoFlag: true,
    parse: (text) => text,
  },
  'clickhouse-ca': pemFile("the authority that signed ClickHouse's certificate"),
  'clickhouse-cluster': {
    argument: 'name',
    help: 'shard the tables over this cluster',
    fallback: undefined,
    expected: 'the name of a cluster',
    parse: nonEmpty,
  },
  'clickhouse-node': {
    argument: 'url',
    help: 'each server of a cluster that has replicas, or no Keeper; may be repeated',
    fallback: [],
    expected: 'a URL such as http://10.0.0.2:8123, with no credentials or query',
    isSecret: true,
    parse(text) {
      const urls = text.split(',').map((url) => baseUrl(url)?.replace(/\/$/, ''));
      return urls.every((url) => url !== undefined) ? urls : undefined;
    },
  },
  role: {
    argument: 'role',
    help: 'all, or ingest for a collector that only stores telemetry in ClickHouse',
    fallback: 'all',
    expected: 'all or ingest',
    parse: (text) => (['all', 'ingest'] as const).find((role) => role === text.trim()),
  },
  name: {
    argument: 'name',
    help: "the agent's name, in place of its card's",
    fallback: undefined,
    expected: 'a name',
    parse: nonEmpty,
  },
  endpoint: {
    argument: 'url',
    help: "the collector's address",
    fallback: 'http://127.0.0.1:4318',
    expected: 'a URL such as http://127.0.0.1:4318',
    parse: webUrl,
  },
  'capture-route': {
    argument: 'path',
    help: 'also record the bodies of this ordinary route; may be repeated',
    fallback: [],
    expected: 'a path such as /prompt',
    parse(text) {
      const routes = text.split(',').flatMap((route) => nonEmpty(route) ?? []);
      return routes.every((route) => route.startsWith('/')) ? routes : undefined;
    },
  },
  'stall-after': {
    argument: 'duration',
    help: 'how long a task may be silent before it counts as stuck',
    fallback: 30_000,
    shown: '30s',
    expected: DURATION_EXAMPLE,
    parse: (text) => parseDuration(text) || undefined,
  },
  'break-deadlocks': switchFor(
    "on run, let the collector abort this agent's calls to break a deadlock; on serve, do so without being asked",
  ),
  target: {
    argument: 'url',
    help: 'the address of the agent that the proxy stands in front of',
    fallback: undefined,
    expected: 'a URL such as http://127.0.0.1:9999, with no credentials or query',
    isSecret: true,
    parse: baseUrl,
  },
  advertise: {
    argument: 'url',
    help: "the proxy's address, for the cards that it rewrites",
    fallback: undefined,
    shown: 'the address that each caller dialled',
    expected: 'a URL such as https://weather.example.com, with no credentials or query',
    isSecret: true,
    parse: (text) => baseUrl(text)?.replace(/\/+$/, ''),
  },
  'keep-card': switchFor("pass the agent's card on as it is, without pointing its endpoints at the proxy"),
  'rewrite-host': switchFor("send the target's own name in the Host header, for a server that routes by it"),
  'max-depth': {
    argument: 'number',
    help: 'refuse to send a message past this depth of delegation',
    fallback: undefined,
    expected: 'a whole number from 1',
    parse: (text) => (/^[1-9]\d{0,5}$/.test(text.trim()) ? Number(text) : undefined),
  },
  webhook: {
    argument: 'url',
    help: 'where to send alerts; Slack and Discord addresses are recognised; may be repeated',
    fallback: [],
    expected: 'a URL that begins with http:// or https://',
    isSecret: true,
    parse(text) {
      const urls = text.split(/,\s*(?=https?:\/\/)/i).map(webUrl);
      return urls.every((url) => url !== undefined) ? urls : undefined;
    },
  },
  'public-url': {
    argument: 'url',
    help: "the dashboard's address, for links in alerts",
    fallback: undefined,
    shown: 'the address that it listens on',
    expected: 'a URL such as https://a2ascope.example.com',
    parse: (text) => webUrl(text)?.replace(/\/+$/, ''),
  },
  'ingest-token': tokensTo('send telemetry'),
  'read-token': tokensTo('read'),
  'admin-token': tokensTo('read and change things'),
  'allow-anonymous': switchFor('listen on an address other than loopback although no token is set'),
  'tls-cert': pemFile('serve HTTPS with this certificate chain'),
  'tls-key': pemFile("the certificate's private key"),
  'group-wait': {
    argument: 'duration',
    help: 'how long an alert that is not urgent waits for others, and for its cause to show',
    fallback: 20_000,
    shown: '20s',
    expected: DURATION_EXAMPLE,
    parse: parseDuration,
  },
  'repeat-interval': {
    argument: 'duration',
    help: 'the time between reminders of an alert that is still firing',
    fallback: 4 * 3_600_000,
    shown: '4h',
    expected: DURATION_EXAMPLE,
    parse: (text) => parseDuration(text) || undefined,
  },
  retention: daysOrOff(30, 'how long conversations, traces, logs and metric points are kept after they arrive'),
  'history-retention': daysOrOff(180, 'how long figures, findings and alerts are kept, if that is longer'),
  'max-size': {
    argument: 'size',
    help: 'the size past which the oldest conversations are removed early, or off',
    fallback: 10e9,
    shown: '10GB',
    expected: 'a size such as 500MB or 10GB, from 2MB, or off',
    parse: orOff((text) => ((parseSize(text) ?? 0) >= 2e6 ? parseSize(text) : undefined)),
  },
  'abandon-after': daysOrOff(7, 'how long a silent conversation may stay open and be spared by retention'),
  ...CHECK_SETTINGS,
};

export const STORE_SETTINGS = [
  'data',
  'clickhouse',
  'clickhouse-user',
  'clickhouse-password',
  'clickhouse-ca',
  'clickhouse-cluster',
  'clickhouse-node',
] as const;

export const SERVE_SETTINGS = [
  'host',
  'port',
  ...STORE_SETTINGS,
  'role',
  'stall-after',
  'break-deadlocks',
  'webhook',
  'public-url',
  'group-wait',
  'repeat-interval',
  'retention',
  'history-retention',
  'max-size',
  'abandon-after',
  'ingest-token',
  'read-token',
  'admin-token',
  'allow-anonymous',
  'tls-cert',
  'tls-key',
] as const;

export const PROXY_SETTINGS = [
  'target',
  'port',
  'host',
  'name',
  'endpoint',
  'capture-route',
  'advertise',
  'keep-card',
  'rewrite-host',
] as const;

/** The keys that only the file can hold. */
export const SECTIONS = ['thresholds', 'mute', 'prices', 'rules', 'channels'] as const;
