/** Why nothing shows up: each link from the agents to the collector, in turn. */

import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { attempt, parseJson, stringField } from '#sdk/wire/json';
import type { Agent, Instance } from '../../api/schemas/agents.js';
import type { ConversationSummary } from '../../api/schemas/conversations.js';
import type { Status } from '../../api/schemas/status.js';
import { type Client, ClientError } from '../../client/client.js';
import { getStatus } from '../../client/status.js';
import { listOf } from '../../findings/wording.js';
import { formatDuration, plural } from '../../format/quantities.js';
import { unique } from '../../model/collections.js';
import { describeInstallation } from '../installation.js';
import type { Result } from './result.js';

/** Less than this may be a slow heartbeat, or the rounding of the Date header. */
const SKEW_MS = 3000;
/** An SDK reports twice a second, and says how far it has come every 2 s. */
const LAG_MS = 10_000;
const BACKLOG = 10_000;

type Member = Instance & { agent: string };

export async function examineCollector(client: Client): Promise<Result[]> {
  const status = await getStatus(client).catch(asRefusal);
  const isLocked = status instanceof ClientError && [401, 403].includes(status.status ?? 0);
  if (status instanceof ClientError && !isLocked)
    return [{ name: 'endpoint', level: 'error', message: status.message }];
  const nowMs = Date.now();
  const token = await checkToken(client, !isLocked);
  if (status instanceof ClientError)
    return [{ name: 'endpoint', level: 'ok', message: `${client.endpoint} answers.` }, token];

  const answers: Result = {
    name: 'endpoint',
    level: 'ok',
    message: `a2ascope ${status.version} answers at ${client.endpoint}.`,
  };
  const listed = await client.list<Agent>('/agents').catch((error) => (status.fault ? null : Promise.reject(error)));
  if (!listed) return [answers, ...checkMonitor(status)];
  const { items: agents } = listed;
  const [latest] = (await client.list<ConversationSummary>('/conversations', {}, 1)).items;
  // What has been replaced no longer matters, but a script that ran once is known only by its last run.
  const members = agents.flatMap(({ name, instances }) =>
    instances.filter(({ state }, index) => state === 'running' || index === 0).map((one) => ({ ...one, agent: name })),
  );
  return [
    answers,
    token,
    ...checkMonitor(status),
    checkTraffic(client, status, agents, latest),
    ...checkInstances(members),
    ...checkVersions(status.version, members),
    ...checkA2ASdk(process.cwd()),
    checkClocks(nowMs - status.clockMs - 500, members),
    ...checkDropped(members),
  ];
}

function asRefusal(error: unknown): ClientError {
  if (error instanceof ClientError) return error;
  throw error;
}

const namesOf = (members: Member[]): string => listOf(unique(members.map(({ agent }) => agent)));

/** Sends an export that holds nothing, as an agent with this environment would. */
async function checkToken(client: Client, mayRead: boolean): Promise<Result> {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{}' };
  const reply = await client.request('/v1/traces', request).catch(asRefusal);
  if (reply instanceof ClientError && reply.status !== 401 && reply.status !== 403) {
    const fix =
      "Let POST /v1/traces, /v1/logs and /v1/metrics through any proxy in front of it, and read the collector's output.";
    return { name: 'ingest', level: 'error', message: `The collector takes no telemetry: ${reply.message}.`, fix };
  }
  const maySend = !(reply instanceof ClientError);
  if (maySend && mayRead) {
    const how = client.hasToken ? 'with A2ASCOPE_TOKEN' : 'without a token';
    return { name: 'token', level: 'ok', message: `Telemetry can be sent and read ${how}.` };
  }
  const what = maySend ? 'reading' : mayRead ? 'sending telemetry' : 'both sending telemetry and reading';
  return {
    name: 'token',
    level: client.hasToken && (maySend || mayRead) ? 'warning' : 'error',
    message: client.hasToken
      ? `A2ASCOPE_TOKEN is refused for ${what}.`
      : `A token is needed for ${what}, and none is set.`,
    fix: 'Set A2ASCOPE_TOKEN: for agents to one that may send, and here to one that may read.',
  };
}

function checkMonitor({ configurationError, backlog, fault, warnings = [] }: Status): Result[] {
  const results = warnings.map((message): Result => ({ name: 'collectors', level: 'warning', message }));
  if (fault) {
    const message = `The collector stores nothing new: ${fault.message}.`;
    results.push({ name: 'store', level: 'error', message, fix: 'Mend that. It then resumes by itself.' });
  }
  if (configurationError) {
    const message = `The collector runs on its old configuration: ${configurationError}.`;
    results.push({
      name: 'settings',
      level: 'warning',
      message,
      fix: 'Correct the file. It is read again when it is saved.',
    });
  }
  if (backlog >= BACKLOG) {
    const message = `${plural(backlog, 'record')} are stored but not yet read, so what is new shows late.`;
    results.push({
      name: 'backlog',
      level: 'warning',
      message,
      fix: 'Wait, or give the collector more CPU and a faster disk.',
    });
  }
  return results;
}

function checkTraffic(
  client: Client,
  status: Status & { clockMs: number },
  agents: Agent[],
  latest?: ConversationSummary,
): Result {
  const name = 'traffic';
  if (latest) {
    const agoMs = Math.max(0, status.clockMs - Date.parse(latest.startedAt) - latest.durationMs);
    const when = agoMs < 2000 ? 'just now' : `${formatDuration(agoMs)} ago`;
    return {
      name,
      level: 'ok',
      message: `${plural(agents.length, 'agent')} seen. The latest conversation was active ${when}.`,
    };
  }
  const run = `Start each agent with: ${status.command} run --endpoint ${client.endpoint} -- node agent.js (for Python, a2ascope-run).`;
  if (agents.length > 0) {
    const message = `The collector knows ${listOf(agents.map((agent) => agent.name))}, but no message has been sent yet.`;
    return {
      name,
      level: 'warning',
      message,
      fix: 'Send one. Calls over gRPC, or from bundled code, need the wrappers of the SDK.',
    };
  }
  if (status.spans > 0) {
    const message = `${plural(status.spans, 'span')} arrived, but none is an A2A call. Plain OpenTelemetry shows only under Traces.`;
    return { name, level: 'warning', message, fix: run };
  }
  const fix = `${run} The SDK reads A2ASCOPE_ENDPOINT, and not OTEL_EXPORTER_OTLP_ENDPOINT. In a container, 127.0.0.1 is the container itself.`;
  return { name, level: 'warning', message: 'No telemetry has arrived.', fix };
}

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
