/** Four agents and their user, on one version of the official SDK: the two versions do not speak to each other. */
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { type Running, repoRoot } from '../../test/support/processes.js';
import type { Play, Version } from './mix.js';
import type { Random } from './random.js';

export const LARGEST_SKEW_MS = 300_000;

const ROLES = ['planner', 'researcher', 'writer', 'clerk'];

export interface Setting {
  relayUrl: string;
  modelUrl: string;
  random: Random;
  /** Starts Node with these arguments. */
  start(args: string[], env: Record<string, string>): Running;
}

const beside = (file: string): string => new URL(file, import.meta.url).href;

/** The scenarios' agent takes its functions as text. */
const SCRIPT = Object.fromEntries(
  ['execute', 'cancel', 'routes'].map((name) => [
    name,
    `async (handed) => (await import(${JSON.stringify(beside('skills.mjs'))})).${name}(handed)`,
  ]),
);

/** Returns a function that plays a conversation, and gives the state in which it ended. */
export async function startFleet(version: Version, setting: Setting): Promise<(play: Play) => Promise<string>> {
  const start = (role: string, file: string, params: object): Running =>
    setting.start(['--import', beside('skew.mjs'), '--import', 'a2ascope/register', join(repoRoot, file)], {
      A2ASCOPE_ENDPOINT: setting.relayUrl,
      A2ASCOPE_NAME: `${role}-${version}`,
      BENCH_SKEW_MS: String(Math.round(setting.random(-LARGEST_SKEW_MS, LARGEST_SKEW_MS))),
      STAGE_SDK: version,
      STAGE_BINDING: role === 'writer' ? 'HTTP+JSON' : 'JSONRPC',
      STAGE_SCRIPT: JSON.stringify(SCRIPT),
      STAGE_PARAMS: JSON.stringify({ role, modelUrl: setting.modelUrl, ...params }),
    });

  const agents = ROLES.map((role) => start(role, 'test/scenarios/stage/agent.mjs', {}));
  const addresses = await Promise.all(agents.map((agent) => agent.waitFor(/listening at (\S+)\.\n/)));
  const urls = Object.fromEntries(ROLES.map((role, index) => [role, addresses[index]?.[1]]));
  for (const { child } of agents) child.stdin?.write(`${JSON.stringify({ id: 1, params: { urls } })}\n`);
  const user = start('user', 'bench/false-alarms/user.mjs', { urls });
  await Promise.all([user.waitFor(/^ready$/m), ...agents.map((agent) => agent.waitFor(/set 1\./))]);

  const playing = new Map<number, (state: string) => void>();
  createInterface({ input: user.child.stdout as Readable }).on('line', (line) => {
    const { id, state } = JSON.parse(line);
    playing.get(id)?.(state);
  });
  return (play) =>
    new Promise((resolve) => {
      playing.set(play.id, resolve);
      user.child.stdin?.write(`${JSON.stringify(play)}\n`);
    });
}
