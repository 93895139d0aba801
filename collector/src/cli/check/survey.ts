/** Waits until the collector has all the telemetry and has reached its verdicts, and then reads them. */

import { setTimeout as sleep } from 'node:timers/promises';
import { isSettled } from '#sdk/wire/model';
import type { Agent } from '../../api/schemas/agents.js';
import type { Conversation, ConversationSummary } from '../../api/schemas/conversations.js';
import type { Finding } from '../../api/schemas/findings.js';
import type { Status } from '../../api/schemas/status.js';
import type { TraceSummary } from '../../api/schemas/traces.js';
import type { Client } from '../../client/client.js';
import { resolveConversation } from '../../client/conversations.js';
import { getStatus } from '../../client/status.js';
import { listOf } from '../../findings/wording.js';
import { conversationOf } from '../../format/causes.js';
import { exchangesOf } from '../../format/exchanges.js';
import { plural } from '../../format/quantities.js';
import { smallest } from '../../model/collections.js';

export interface Scope {
  from?: string;
  to?: string;
  agent?: string;
  /** Any of their ids. With these, nothing else is looked at. */
  conversations?: string[];
}

export interface Survey {
  summaries: ConversationSummary[];
  /** Those with an error or a finding and, if `readAll` was asked for, the rest. */
  conversations: Conversation[];
  findings: Finding[];
  /** Records that SDKs could not deliver. */
  dropped: number;
  /** The agents of which an instance ended with a failing exit code, and not by a signal. */
  exitedBadly: string[];
  /** What had not arrived, or had no verdict, when the time ran out. */
  pending: string | undefined;
}

export interface SurveyOptions {
  waitMs: number;
  readAll: boolean;
  onPending(what: string): void;
}

const LOOK_EVERY_MS = 500;
const READ_AT_ONCE = 8;

export async function survey(client: Client, scope: Scope, options: SurveyOptions): Promise<Survey> {
  const deadlineMs = performance.now() + options.waitMs;
  // The Date header is rounded down to the second.
  const cutoffMs = (await getStatus(client)).clockMs + 1000;
  const watch = new Watch(client, scope, cutoffMs);
  // The monitor acts on an instance's end a moment after hearing of it, so one calm look proves nothing.
  let [pending, calmLooks] = [await watch.findPending(), 0];
  while (performance.now() < deadlineMs) {
    calmLooks = pending ? 0 : calmLooks + 1;
    if (calmLooks === 2) break;
    if (pending) options.onPending(pending);
    await sleep(LOOK_EVERY_MS);
    pending = await watch.findPending();
  }

  const summaries = await watch.list();
  const telling = summaries.filter((one) => options.readAll || one.errorCount > 0 || one.findingKinds.length > 0);
  const conversations = await readConversations(client, telling);
  const findings = [
    ...conversations.flatMap((one) => one.findings),
    ...(await findOutsideConversations(client, scope)),
  ];
  const agents = await watch.agents();
  const instances = new Map(agents.flatMap((agent) => agent.instances.map((one) => [one.id, one])));
  return {
    ...{ summaries, conversations, pending },
    findings: [...new Map(findings.toReversed().map((finding) => [finding.id, finding])).values()].reverse(),
    exitedBadly: agents.flatMap(({ name, instances }) =>
      instances.some(({ state, exitDetail }) => state === 'crashed' && exitDetail?.startsWith('exit code')) ? name : [],
    ),
    dropped: [...instances.values()].reduce((sum, { dropped }) => sum + dropped, 0),
  };
}

/** Looks at what had begun by the cutoff, so that traffic which goes on cannot keep it waiting for ever. */
class Watch {
  readonly #client: Client;
  readonly #scope: Scope;
  readonly #cutoffMs: number;
  /** Fixed once all has arrived. Agents' clocks may be wrong, so no time could stand for this. */
  #ids: Set<string> | undefined;

  constructor(client: Client, scope: Scope, cutoffMs: number) {
    this.#client = client;
    this.#scope = scope;
    this.#cutoffMs = cutoffMs;
  }

  async findPending(): Promise<string | undefined> {
    const late = this.#ids ? undefined : await this.#findLate();
    if (late) return late;
    const { backlog, judging } = await this.#client.get<Status>('/status');
    const summaries = await this.list();
    if (!this.#ids && backlog > 0) return `the collector to read ${plural(backlog, 'record')}`;
    this.#ids ??= new Set(summaries.map(({ id }) => id));

    const active = summaries.filter(({ status }) => status === 'active');
    const agents = active.length > 0 ? await this.agents() : [];
    const up = new Set(
      agents.flatMap(({ name, instances }) => (instances.some(({ state }) => state === 'running') ? name : [])),
    );
    const details = await readConversations(this.#client, active);
    const running = details.filter((one) => isUnderWay(one, up));
    if (running.length > 0) return `${plural(running.length, 'conversation')} to end`;
    // A conversation's row may be behind its detail.
    if (backlog > 0 && details.some(({ status }) => status !== 'active'))
      return `the collector to read ${plural(backlog, 'record')}`;
    const undecided = judging + backlog > 0 ? await this.#countUndecided(summaries) : 0;
    return undecided > 0 ? `the verdict on ${plural(undecided, 'conversation')}` : undefined;
  }

  async list(): Promise<ConversationSummary[]> {
    const { conversations, ...query } = this.#scope;
    if (!conversations) {
      const { items } = await this.#client.list<ConversationSummary>('/conversations', query);
      return items.filter(({ id }) => this.#ids?.has(id) ?? true);
    }
    const ids = new Set(await Promise.all(conversations.map((id) => resolveConversation(this.#client, id))));
    return Promise.all([...ids].map((id) => this.#client.get<Conversation>(`/conversations/${id}`)));
  }

  async agents(): Promise<Agent[]> {
    return (await this.#client.list<Agent>('/agents')).items;
  }

  async #findLate(): Promise<string | undefined> {
    if ((await getStatus(this.#client)).clockMs < this.#cutoffMs) return 'the latest telemetry';
    const late = (await this.agents()).filter(({ instances }) =>
      instances.some(({ state, reportedUntil }) => state === 'running' && Date.parse(reportedUntil) < this.#cutoffMs),
    );
    return late.length > 0 ? `telemetry from ${listOf(late.map(({ name }) => name))}` : undefined;
  }

  async #countUndecided(summaries: ConversationSummary[]): Promise<number> {
    if (summaries.length === 0) return 0;
    const ids = new Set(summaries.map(({ id }) => id));
    // A trace may have begun, in an ordinary span, well before its conversation.
    const fromMs = smallest(summaries.map(({ startedAt }) => Date.parse(startedAt))) - 3_600_000;
    const { items } = await this.#client.list<TraceSummary>('/traces', {
      from: new Date(Math.max(0, fromMs)).toISOString(),
    });
    return new Set(items.flatMap(({ judging, conversationId: id }) => (judging && id && ids.has(id) ? id : []))).size;
  }
}

/** Whether it may yet end, or be found to hang. Only the agents that are `up` will report any more. */
function isUnderWay(conversation: Conversation, up: Set<string>): boolean {
  const { findings, agents } = conversation;
  const hangs = findings.some(
    ({ kind, status }) => status === 'open' && (kind === 'deadlock' || kind === 'task-stuck'),
  );
  if (hangs || !agents.some((agent) => up.has(agent))) return false;
  return exchangesOf(conversation).some(({ open, call, callee, state, states, failed }) => {
    const isExecuting = up.has(callee) && call?.seenBy.includes('server') && states.length > 0 && !isSettled(state);
    return open || call?.waiting || (isExecuting && !failed);
  });
}

async function readConversations(client: Client, summaries: ConversationSummary[]): Promise<Conversation[]> {
  const conversations: Conversation[] = [];
  for (let start = 0; start < summaries.length; start += READ_AT_ONCE) {
    const batch = summaries.slice(start, start + READ_AT_ONCE);
    conversations.push(...(await Promise.all(batch.map(({ id }) => client.get<Conversation>(`/conversations/${id}`)))));
  }
  return conversations;
}

/** Such as that an idle agent crashed. */
async function findOutsideConversations(client: Client, { conversations, ...query }: Scope): Promise<Finding[]> {
  if (conversations) return [];
  const { items } = await client.list<Finding>('/findings', { ...query, grouped: false });
  return items.filter((finding) => conversationOf(finding) === null && finding.raisedAt >= (query.from ?? ''));
}
