/** Each flag is also an environment variable and a key of a2ascope.yaml. The flag wins, then the variable. */

import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isMap, isScalar, LineCounter, parseDocument } from 'yaml';
import { decodeText } from '../model/text.js';

/** A mistake of the user's, which is printed without a stack. */
export class UsageError extends Error {}

export interface Settings {
  host: string;
  port: number;
  data: string;
  name: string | undefined;
  endpoint: string;
  'capture-route': string[];
}

export type SettingName = keyof Settings;

interface Setting<Value> {
  argument: string;
  help: string;
  fallback: Value;
  expected: string;
  /** Undefined when the text is not what is expected. `folder` is what a relative path starts from. */
  parse(text: string, folder: string): Value | undefined;
}

const nonEmpty = (text: string): string | undefined => text.trim() || undefined;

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
    parse: (text) => (/^https?:$/.test(URL.parse(text)?.protocol ?? '') ? text.trim() : undefined),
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
};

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
  flags: Partial<Record<SettingName | 'config', string>>,
  environment: NodeJS.ProcessEnv,
  folder: string,
): Pick<Settings, Name> {
  const file = readConfiguration(flags.config ?? (environment.A2ASCOPE_CONFIG || undefined), folder);
  const entries = names.map((name) => {
    const setting: Setting<unknown> = SETTINGS[name];
    const [flag, variable] = [flags[name], environment[variableOf(name)]];
    let written = file.get(name);
    // Kubernetes sets A2ASCOPE_PORT=tcp://… beside a service of that name.
    if (variable && !variable.startsWith('tcp://')) written = { text: variable, where: variableOf(name), folder };
    if (flag !== undefined) written = { text: flag, where: `--${name}`, folder };
    if (!written) return [name, setting.fallback];
    const value = setting.parse(written.text, written.folder);
    if (value !== undefined) return [name, value];
    throw new UsageError(`${written.where} must be ${setting.expected}, not ${JSON.stringify(written.text)}`);
  });
  return Object.fromEntries(entries);
}

function readConfiguration(named: string | undefined, folder: string): Map<string, Written> {
  const path = resolve(folder, named ?? 'a2ascope.yaml');
  const values = new Map<string, Written>();
  if (named === undefined && !existsSync(path)) return values;

  const lineCounter = new LineCounter();
  const document = parseDocument(readText(path), { lineCounter, prettyErrors: false });
  const at = (offset = 0): string => `${path}:${lineCounter.linePos(offset).line}`;
  const [error] = document.errors;
  if (error) throw new UsageError(`${at(error.pos[0])}: ${error.message}`);
  if (document.toJS() === null) return values;
  if (!isMap(document.contents)) throw new UsageError(`${at()}: expected keys and values, such as "port: 4318"`);

  for (const pair of document.contents.items) {
    const key = String(pair.key);
    const where = `${at(isScalar(pair.key) ? pair.key.range?.[0] : 0)}: ${key}`;
    if (!Object.hasOwn(SETTINGS, key)) {
      throw new UsageError(`${where} is not a setting. The settings are ${Object.keys(SETTINGS).join(', ')}`);
    }
    const items: unknown[] = [pair.value?.toJS(document) ?? []].flat();
    if (items.some((item) => typeof item === 'object')) {
      throw new UsageError(`${where} must be ${SETTINGS[key as SettingName].expected}`);
    }
    if (items.length > 0) values.set(key, { text: items.join(), where, folder: dirname(path) });
  }
  return values;
}

function readText(path: string): string {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    throw new UsageError(`Cannot read ${path}: ${(error as NodeJS.ErrnoException).code}`);
  }
}
