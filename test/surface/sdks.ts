/** What the two SDKs offer to an agent's code, and the names that they send. */

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { ReplayAttr } from '../../collector/src/model/replays.js';
import { installerEnvironment } from '../../scripts/python-environments.js';
import { Attr, EventName, Mark, MetricName, TELEMETRY_VERSION } from '../../sdk/src/wire/telemetry.js';
import { repoRoot } from '../support/processes.js';
import { readRepoFile } from '../support/repo-file.js';
import { burden, positionalFacts, promise } from './facts.js';

const readDeclarations = (file: string) => readRepoFile(`sdk/dist/${file}.d.ts`).replace(/\/\*\*[\s\S]*?\*\//g, '');

/** Splits at the commas that are inside no brackets. */
function splitParameters(list: string): string[] {
  const parts = [''];
  let depth = 0;
  for (const [token] of list.matchAll(/=>|./g)) {
    depth += Number('([{<'.includes(token)) - Number(')]}>'.includes(token));
    if (token === ',' && depth === 0) parts.push('');
    else parts[parts.length - 1] += token;
  }
  return parts.filter(Boolean);
}

function functionFacts(owner: string, declaration: string): string[] {
  const [, name, list, result] = /^(\w+)(?:<.*?>)?\((.*)\): (.*);$/.exec(declaration);
  const parameters = splitParameters(list).map((text) => {
    const [, optional, type] = /^\s*\w+(\??): (.*)/.exec(text);
    return { type, isRequired: !optional };
  });
  return [promise(`${owner}${name}()`, `returns ${result}`), ...positionalFacts(`${owner}${name}()`, parameters)];
}

function interfaceFacts(name: string, file: string): string[] {
  const [, body] = new RegExp(`^export interface ${name} \\{([\\s\\S]*?)^\\}`, 'm').exec(readDeclarations(file));
  const members = body.match(/\S.*/g).flatMap((member) => {
    const [, field, optional, type] = /^(\w+)(\??): (.*);$/.exec(member) ?? [];
    if (!field) return functionFacts(`${name}.`, member);
    const choices = type.includes('(') ? [type] : type.split(' | ');
    return [
      ...choices.map((choice) => promise(`${name}.${field}`, choice)),
      ...(optional ? [] : [burden(name, `requires ${field}`)]),
    ];
  });
  return [promise(name, 'type'), ...members];
}

/** TypeScript 7 has no API to ask, so this reads the declarations that it writes, which are regular. */
export function nodeFacts(): string[] {
  const index = readDeclarations('index');
  const fileOf = (type: string) => new RegExp(`^import .*\\b${type}\\b.* from '\\./(.*)\\.js'`, 'm').exec(index)[1];
  const entries = ['package.json', 'sdk/package.json'].flatMap((path) => {
    const { name, exports, bin = {} } = JSON.parse(readRepoFile(path));
    return [
      ...Object.keys(exports).map((entry) => promise(name, `exports ${entry}`)),
      ...Object.keys(bin).map((command) => promise(name, `installs ${command}`)),
    ];
  });
  return [
    ...entries,
    ...index.match(/(?<=^export declare function ).*/gm).flatMap((line) => functionFacts('', line)),
    .../^export type \{(.*)\}/m
      .exec(index)[1]
      .match(/\w+/g)
      .flatMap((type) => interfaceFacts(type, fileOf(type))),
    ...readRepoFile('sdk/src/record/settings.ts')
      .match(/(?<=env\.)A2ASCOPE_\w+/g)
      .map((name) => promise(name, 'variable')),
  ];
}

export async function pythonFacts(): Promise<string[]> {
  const { python } = await installerEnvironment();
  const env = { ...process.env, PYTHONPATH: join(repoRoot, 'sdk/python/src') };
  const printed = execFileSync(python, [join(repoRoot, 'test/surface/python_facts.py')], { env, encoding: 'utf8' });
  return printed.trim().split(/\r?\n/);
}

export function telemetryFacts(): string[] {
  const groups = { attribute: { ...Attr, ...ReplayAttr }, event: EventName, metric: MetricName, mark: Mark };
  return [
    promise('version', TELEMETRY_VERSION),
    ...Object.entries(groups).flatMap(([group, names]) => Object.values(names).map((name) => promise(name, group))),
  ];
}
