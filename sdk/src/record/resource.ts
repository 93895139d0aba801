import { existsSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, extname, join } from 'node:path';
import { attempt, stringField } from '../wire/json.js';
import { Attr, TELEMETRY_VERSION } from '../wire/telemetry.js';
import type { ResourceAttributes } from './delivery/heartbeat.js';

export const SDK_VERSION = '0.1.0';

/** `service.name` is the name for want of a better one: `--name` replaces it. */
export function describeProcess(instanceId: string, env = process.env, script = process.argv[1]): ResourceAttributes {
  const declared = readKeyValues(env.OTEL_RESOURCE_ATTRIBUTES ?? '');
  return {
    'host.name': hostname(),
    ...declared,
    [Attr.serviceName]: env.OTEL_SERVICE_NAME?.trim() || declared[Attr.serviceName] || programName(script),
    [Attr.instanceId]: instanceId,
    [Attr.telemetryVersion]: TELEMETRY_VERSION,
    [Attr.sdkVersion]: SDK_VERSION,
    'process.pid': process.pid,
  };
}

function readKeyValues(list: string): Record<string, string> {
  const pairs = list.split(',').flatMap((pair) => {
    const [, key, value = ''] = /^\s*([^=\s]+)\s*=(.*)$/.exec(pair) ?? [];
    return key ? [[key, attempt(() => decodeURIComponent(value.trim())) ?? value.trim()]] : [];
  });
  return Object.fromEntries(pairs);
}

/** The name in the package.json nearest to the script, else the script's own. */
function programName(script: string | undefined): string {
  if (!script) return 'node';
  let folder = script;
  while (!existsSync(join(folder, 'package.json')) && folder !== dirname(folder)) folder = dirname(folder);
  const manifest = attempt(() => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')));
  return stringField(manifest, 'name') ?? basename(script, extname(script));
}
