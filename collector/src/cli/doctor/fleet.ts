/** What is amiss with the agents' own processes: silence, versions, clocks and dropped records. */

import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { attempt, parseJson, stringField } from '#sdk/wire/json';
import type { Agent, Instance } from '../../api/schemas/agents.js';
import type { Status } from '../../api/schemas/status.js';
import { listOf } from '../../findings/wording.js';
import { formatDuration, plural } from '../../format/quantities.js';
import { unique } from '../../model/collections.js';
import { describeInstallation } from '../installation.js';
import type { Result } from './result.js';

/** Less than this may be a slow heartbeat, or the rounding of the Date header. */
const SKEW_MS = 3000;
/** An SDK reports twice a second, and says how far it has come every 2 s. */
const LAG_MS = 10_000;

type Member = Instance & { agent: string };

/** `nowMs` is when `status` was read, by this command's clock. */
export function checkFleet(agents: Agent[], status: Status & { clockMs: number }, nowMs: number): Result[] {
  // What has been replaced no longer matters, but a script that ran once is known only by its last run.
  const members = agents.flatMap(({ name, instances }) =>
    instances.filter(({ state }, index) => state === 'running' || index === 0).map((one) => ({ ...one, agent: name })),
  );
  return [
    ...checkInstances(members),
    ...checkVersions(status.version, members),
    ...checkA2ASdk(process.cwd()),
    checkClocks(nowMs - status.clockMs - 500, members),
    ...checkDropped(members),
  ];
}

const namesOf = (members: Member[]): string => listOf(unique(members.map(({ agent }) => agent)));

function checkInstances(members: Member[]): Result[] {
  const lost = members.filter(({ state }) => state === 'lost');
  const late = members.filter(
    ({ state, lastHeardAt, reportedUntil }) =>
      state === 'running' && Date.parse(lastHeardAt) - Date.parse(reportedUntil) > LAG_MS,
  );
  const warning = (some: Member[], message: string, fix: string): Result[] =>
    some.length > 0 ? [{ name: 'agents', level: 'warning', message: `${message}: ${namesOf(some)}.`, fix }] : [];
  return [
    ...warning(
      lost,
      'Fell silent without a goodbye',
      'See whether the process still runs, and can still reach the collector.',
    ),
    ...warning(
      late,
      'Alive, but behind with its telemetry',
      'Its event loop is blocked, or its exports are refused or too slow.',
    ),
  ];
}

/** Before 1.0, a new minor version may be as different as a new major one. */
const seriesOf = (version: string): string => /^(0\.)?\d+/.exec(version)?.[0] ?? version;

function checkVersions(collector: string, members: Member[]): Result[] {
  const own = describeInstallation().version;
  const known = members.filter(({ sdkVersion }) => sdkVersion !== null);
  const others = known.filter(({ sdkVersion }) => seriesOf(sdkVersion ?? '') !== seriesOf(collector));
  const odd = unique([
    ...others.map(({ agent, sdkVersion }) => `${agent} has SDK ${sdkVersion}`),
    seriesOf(own) === seriesOf(collector) ? null : `this command is ${own}`,
  ]);
  if (odd.length > 0) {
    const message = `The collector is ${collector}, but ${listOf(odd)}.`;
    return [
      {
        name: 'version',
        level: 'warning',
        message,
        fix: 'Upgrade the older. Until then, some details and findings may be missing.',
      },
    ];
  }
  const versions = listOf(unique(known.map(({ sdkVersion }) => sdkVersion)));
  return versions
    ? [{ name: 'version', level: 'ok', message: `The agents' SDK, ${versions}, fits the collector.` }]
    : [];
}

/** The A2A SDK that an agent in this folder would load. */
function checkA2ASdk(folder: string): Result[] {
  const version = (createRequire(join(folder, 'agent.js')).resolve.paths('@a2a-js/sdk') ?? [])
    .map((modules) => attempt(() => readFileSync(join(modules, '@a2a-js/sdk/package.json'), 'utf8')))
    .map((manifest) => stringField(parseJson(manifest ?? ''), 'version'))
    .find(Boolean);
  if (version === undefined) return [];
  const has = `This folder has @a2a-js/sdk ${version}`;
  if (['0.3', '1'].includes(seriesOf(version)))
    return [{ name: 'A2A SDK', level: 'ok', message: `${has}, which is supported.` }];
  const message = `${has}. Its calls over HTTP are seen, but its executors may not be.`;
  return [{ name: 'A2A SDK', level: 'warning', message, fix: 'Use 0.3 or 1.x.' }];
}

function checkClocks(ownOffsetMs: number, members: Member[]): Result {
  const offsets = members.map(({ agent, clockOffsetMs }) => [agent, clockOffsetMs ?? 0] as const);
  const clocks = new Map(
    [...offsets, ['this machine', ownOffsetMs] as const].filter(([, ms]) => Math.abs(ms) > SKEW_MS),
  );
  if (clocks.size === 0) return { name: 'clocks', level: 'ok', message: "No clock is far from the collector's." };
  const skews = [...clocks].map(
    ([who, ms]) => `${who} is ${formatDuration(Math.abs(ms))} ${ms > 0 ? 'ahead' : 'behind'}`,
  );
  const message = `By the collector's clock, ${listOf(skews)}. Calls may fall outside the range that you look at.`;
  return { name: 'clocks', level: 'warning', message, fix: 'Synchronise the clocks, with NTP for one.' };
}

function checkDropped(members: Member[]): Result[] {
  if (members.length === 0) return [];
  const lossy = members.filter(({ dropped }) => dropped > 0);
  if (lossy.length === 0) return [{ name: 'dropped', level: 'ok', message: 'No agent has dropped a record.' }];
  const message = `${listOf(lossy.map(({ agent, dropped }) => `${agent} dropped ${plural(dropped, 'record')}`))}, so conversations may have gaps.`;
  const fix =
    "An SDK drops what the collector refuses, and what overflows its buffer while the collector is down or slow. The agent's output says which.";
  return [{ name: 'dropped', level: 'warning', message, fix }];
}
