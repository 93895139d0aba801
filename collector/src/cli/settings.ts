/** Each flag is also an environment variable and a key of a2ascope.yaml. The flag wins, then the variable. */

import { resolve } from 'node:path';
import type { Role } from '../api/schemas/status.js';
import { DURATION_EXAMPLE, parseDuration } from '../model/durations.js';
import { parseSize } from '../model/sizes.js';
import { CHECK_SETTINGS, type CheckSettings } from './check/settings.js';
import { Configuration, UsageError } from './configuration.js';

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

interface Setting<Value> {
  /** A switch has none. */
  argument?: string;
  help: string;
  fallback: Value;
  /** The fallback as a user would write it, where that differs. */
  shown?: string;
  expected: string;
  /** No message may repeat its value. */
  isSecret?: boolean;
  /** Any user of the machine can read a process's arguments. */
  hasNoFlag?: boolean;
  /** Undefined when the text is not what is expected. `folder` is what a relative path starts from. */
  parse(text: string, folder: string): Value | undefined;
}

const webUrl = (text: string): string | undefined =>
  /^https?:$/.test(URL.parse(text)?.protocol ?? '') ? text.trim() : undefined;
const nonEmpty = (text: string): string | undefined => text.trim() || undefined;

/** An address that paths are added to. */
function baseUrl(text: string): string | undefined {
  const url = webUrl(text) && new URL(text);
  return url && !url.username && !url.password && !/[?#]/.test(text) ? url.href : undefined;
}

const switchFor = (help: string): Setting<boolean> => ({
  help,
  fallback: false,
  shown: 'off',
  expected: 'true or false',
  parse: (text) =>
    /^(1|true|on|yes)$/i.test(text.trim()) ? true : /^(0|false|off|no)$/i.test(text.trim()) ? false : undefined,
});

const tokensTo = (job: string): Setting<string[]> => ({
  argument: 'token',
  help: `the token that may ${job}; several while it is rotated`,
  fallback: [],
  expected: 'printable ASCII without spaces, with a comma between tokens',
  isSecret: true,
  hasNoFlag: true,
  parse(text) {
    const tokens = text.split(',').flatMap((token) => nonEmpty(token) ?? []);
    return tokens.length > 0 && tokens.every((token) => /^[!-~]+$/.test(token)) ? tokens : undefined;
  },
});

const pemFile = (help: string): Setting<string | undefined> => ({
  argument: 'file',
  help,
  fallback: undefined,
  expected: 'a PEM file',
  parse: (text, folder) => nonEmpty(text) && resolve(folder, text),
});

/** Off is an endless limit. YAML 1.1 tools write it as false. */
const orOff =
  (parse: (text: string) => number | undefined) =>
  (text: string): number | undefined =>
    /^(off|false)$/i.test(text.trim()) ? Number.POSITIVE_INFINITY : parse(text) || undefined;

const daysOrOff = (days: number, help: string): Setting<number> => ({
  argument: 'duration',
  help: `${help}, or off`,
  fallback: days * 86_400_000,
  shown: `${days}d`,
  expected: `${DURATION_EXAMPLE}, or off`,
  parse: orOff(parseDuration),
});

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
    help: 'each server of a cluster that has no Keeper; may be repeated',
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

export function readConfiguration(
  flag: string | undefined,
  environment: NodeJS.ProcessEnv,
  folder: string,
): Configuration {
  const configuration = Configuration.read(flag ?? (environment.A2ASCOPE_CONFIG || undefined), folder, environment);
  configuration.root.fields([...Object.keys(SETTINGS), ...SECTIONS]);
  return configuration;
}

export function variableOf(name: string): string {
  return `A2ASCOPE_${name.toUpperCase().replaceAll('-', '_')}`;
}

/** A value as the user wrote it, and where. */
interface Written {
  text: string;
  where: string;
  folder: string;
}

export function resolveSettings<Name extends SettingName>(
  names: readonly Name[],
  flags: Partial<Record<SettingName, string>>,
  environment: NodeJS.ProcessEnv,
  configuration: Configuration,
  folder: string,
): Pick<Settings, Name> {
  const entries = names.map((name) => {
    const setting: Setting<unknown> = SETTINGS[name];
    const [flag, variable] = [flags[name], environment[variableOf(name)]];
    const entry = configuration.root.get(name);
    const texts = entry.items().map((item) => item.text(setting.expected));
    let written: Written | undefined =
      texts.length > 0 ? { text: texts.join(), where: entry.where, folder: configuration.folder } : undefined;
    // Kubernetes sets A2ASCOPE_PORT=tcp://… beside a service of that name.
    if (variable && !variable.startsWith('tcp://')) written = { text: variable, where: variableOf(name), folder };
    if (flag !== undefined) written = { text: flag, where: `--${name}`, folder };
    if (!written) return [name, setting.fallback];
    const value = setting.parse(written.text, written.folder);
    if (value !== undefined) return [name, value];
    throw new UsageError(
      `${written.where} must be ${setting.expected}${setting.isSecret ? '' : `, not ${JSON.stringify(written.text)}`}`,
    );
  });
  return Object.fromEntries(entries);
}
