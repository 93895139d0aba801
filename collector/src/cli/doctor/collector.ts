/** Why nothing shows up: each link from the agents to the collector, in turn. */

import { INGEST_ONLY } from '../../api/ingest-role.js';
import type { Agent } from '../../api/schemas/agents.js';
import type { ConversationSummary } from '../../api/schemas/conversations.js';
import type { Status } from '../../api/schemas/status.js';
import { type Client, ClientError } from '../../client/client.js';
import { getStatus } from '../../client/status.js';
import { listOf } from '../../findings/wording.js';
import { formatDuration, plural } from '../../format/quantities.js';
import { checkFleet } from './fleet.js';
import type { Result } from './result.js';

const BACKLOG = 10_000;

export async function examineCollector(client: Client): Promise<Result[]> {
  const status = await getStatus(client).catch(asRefusal);
  if (status instanceof ClientError && status.message.startsWith(INGEST_ONLY))
    return [
      { name: 'endpoint', level: 'note', message: `${status.message}. For the other checks, give that as --endpoint.` },
      await checkToken(client),
    ];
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
  return [
    answers,
    token,
    ...checkMonitor(status),
    checkTraffic(client, status, agents, latest),
    ...checkFleet(agents, status, nowMs),
  ];
}

function asRefusal(error: unknown): ClientError {
  if (error instanceof ClientError) return error;
  throw error;
}

/** Sends an export that holds nothing, as an agent with this environment would. An ingest collector has no `mayRead`. */
async function checkToken(client: Client, mayRead?: boolean): Promise<Result> {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{}' };
  const reply = await client.request('/v1/traces', request).catch(asRefusal);
  if (reply instanceof ClientError && reply.status !== 401 && reply.status !== 403) {
    const fix =
      "Let POST /v1/traces, /v1/logs and /v1/metrics through any proxy in front of it, and read the collector's output.";
    return { name: 'ingest', level: 'error', message: `The collector takes no telemetry: ${reply.message}.`, fix };
  }
  const maySend = !(reply instanceof ClientError);
  if (maySend && mayRead !== false) {
    const how = client.hasToken ? 'with A2ASCOPE_TOKEN' : 'without a token';
    return { name: 'token', level: 'ok', message: `Telemetry can be sent ${mayRead ? 'and read ' : ''}${how}.` };
  }
  const what = maySend ? 'reading' : mayRead === false ? 'both sending telemetry and reading' : 'sending telemetry';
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
