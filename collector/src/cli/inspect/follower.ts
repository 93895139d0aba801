import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { isCardFetch } from '#sdk/wire/model';
import type { Conversation, ConversationQuery, ConversationSummary } from '../../api/schemas/conversations.js';
import type { Finding } from '../../api/schemas/findings.js';
import { type Client, ClientError } from '../../client/client.js';
import { matches } from '../../client/conversations.js';
import { conversationOf } from '../../format/causes.js';
import { isPollOrPush } from '../../format/exchanges.js';
import { keyOf, smallest } from '../../model/collections.js';
import { type ConversationFlags, conversationQueryOf } from '../filters.js';
import { lastMsOf, type News, Newsroom, OTHER_SIDE_MS } from './news.js';
import { remark } from './remarks.js';

export type TailFlags = ConversationFlags & { search?: string; all?: boolean };

/** So many of the latest conversations and findings are read on connecting, to learn what was missed. */
const CAUGHT_UP = 1000;
const PAUSE_MS = 100;

/** Reads what has changed, one conversation at a time. */
export class Follower {
  readonly #client: Client;
  readonly #flags: TailFlags;
  readonly #followedId: string | undefined;
  readonly #tell: (news: News) => void;
  /** The filters that only the collector can apply. The others pick among a conversation's calls. */
  readonly #query: ConversationQuery;
  readonly #newsroom = new Newsroom();
  readonly #due = new Set<string>();
  readonly #versions = new LRUCache<string, string>({ max: 10 * CAUGHT_UP });
  /** How far each conversation had come at the start, by its own agents' clocks. */
  #start: { lastMs: Map<string, number>; listedFromMs: number; atMs: number } | undefined;
  #connections = 0;
  #caughtUpWith = 0;
  #hasHeard = false;

  constructor(client: Client, flags: TailFlags, followedId: string | undefined, tell: (news: News) => void) {
    const { status, finding, minDuration, maxDuration, search } = flags;
    this.#client = client;
    this.#flags = flags;
    this.#followedId = followedId;
    this.#tell = tell;
    this.#query = { ...conversationQueryOf({ status, finding, minDuration, maxDuration }), q: search };
  }

  catchUp(): void {
    this.#connections++;
  }

  hear(traceIds: string[]): void {
    this.#hasHeard = true;
    const followed = this.#followedId;
    for (const traceId of traceIds) if (traceId === (followed ?? traceId)) this.#due.add(traceId);
  }

  async run(): Promise<never> {
    for (;;) {
      try {
        if (this.#caughtUpWith < this.#connections) await this.#readList();
        if (this.#start) await this.#readChanges();
      } catch (error) {
        // What could not be read stays due, until the collector is back.
        const willPass = error instanceof ClientError && (error.status === undefined || error.status >= 500);
        if (!willPass) throw error;
      }
      await sleep(PAUSE_MS);
    }
  }

  async #readList(): Promise<void> {
    const { since } = this.#flags;
    const connection = this.#connections;
    const { items, next } = await this.#client.list<ConversationSummary>('/conversations', {}, CAUGHT_UP);
    const isFirst = !this.#start;
    if (isFirst && !this.#followedId) {
      const isPast = ({ raisedAt, endedAt }: Finding): boolean => !since || (endedAt ?? raisedAt) < since;
      this.#newsroom.ofFindings((await this.#latestFindings(CAUGHT_UP)).filter(isPast));
    }
    this.#start ??= {
      lastMs: new Map(items.map((item) => [item.id, lastMsOf(item)])),
      listedFromMs: next ? smallest(items.map(({ startedAt }) => Date.parse(startedAt))) : 0,
      atMs: Date.now(),
    };
    const isRecent = (item: ConversationSummary): boolean => lastMsOf(item) >= Date.parse(since ?? '');
    const changed = items.filter((item) =>
      isFirst ? item.status === 'active' || isRecent(item) : this.#versions.get(item.id) !== versionOf(item),
    );
    if (isFirst) for (const item of items) this.#versions.set(item.id, versionOf(item));
    this.hear(this.#followedId ? [this.#followedId] : changed.map(({ id }) => id).reverse());
    this.#caughtUpWith = connection;
    remark(isFirst ? `Following calls at ${this.#client.endpoint}. Ctrl-C stops.` : 'The collector is back.');
  }

  async #readChanges(): Promise<void> {
    for (const traceId of [...this.#due]) {
      // It is taken off before it is read, so that a change during the read puts it back.
      if (!this.#due.delete(traceId)) continue;
      try {
        await this.#read(traceId);
      } catch (error) {
        this.#due.add(traceId);
        throw error;
      }
    }
    if (!this.#hasHeard || this.#followedId) return;
    this.#hasHeard = false;
    // An agent can go down between conversations.
    const { q, status, minDurationMs, maxDurationMs } = this.#query;
    if ([q, status, minDurationMs, maxDurationMs].some((filter) => filter !== undefined)) return;
    const alone = (await this.#latestFindings(50)).filter((finding) => conversationOf(finding) === null);
    this.#pass(this.#newsroom.ofFindings(alone.reverse()));
  }

  async #read(traceId: string): Promise<void> {
    const conversation = await this.#client.find<Conversation>(`/conversations/${traceId}`);
    if (!conversation) return;
    const { id, traceIds, findings } = conversation;
    // A change lists every trace of its conversation, and its id among them.
    for (const other of traceIds) if (other !== id && other !== this.#followedId) this.#due.delete(other);
    const isFiltered = Object.values(this.#query).some((filter) => filter !== undefined);
    if (isFiltered && !(await matches(this.#client, id, this.#query))) return;

    const { news, isHolding } = this.#newsroom.ofCalls(conversation, this.#knownUntilMs(conversation), Date.now());
    this.#pass(news);
    if (isHolding) setTimeout(() => this.#due.add(traceId), OTHER_SIDE_MS / 2);
    else this.#pass(this.#newsroom.ofFindings(findings, id));
    this.#versions.set(id, versionOf(conversation));
  }

  #knownUntilMs({ id, startedAt }: Conversation): number {
    if (this.#flags.since) return Date.parse(this.#flags.since);
    if (this.#followedId || !this.#start) return 0;
    const { lastMs, listedFromMs, atMs } = this.#start;
    // Times are rounded to the millisecond.
    return (lastMs.get(id) ?? (Date.parse(startedAt) < listedFromMs ? atMs : 0)) + 1;
  }

  async #latestFindings(most: number): Promise<Finding[]> {
    return (await this.#client.list<Finding>('/findings', { grouped: false }, most)).items;
  }

  #pass(news: News[]): void {
    for (const item of news) if (isWanted(item, this.#flags)) this.#tell(item);
  }
}

function versionOf({ status, durationMs, callCount, errorCount, findingKinds }: ConversationSummary): string {
  return keyOf(status, durationMs, callCount, errorCount, ...findingKinds);
}

function isWanted(news: News, { agent, caller, callee, errors, finding: kind, all }: TailFlags): boolean {
  const fits = (call: { caller: string | null; callee: string | null }): boolean =>
    (!agent || call.caller === agent || call.callee === agent) &&
    (!caller || call.caller === caller) &&
    (!callee || call.callee === callee);
  if (news.event === 'finding') {
    const { finding } = news;
    const isAbout = fits({ caller: null, callee: finding.agent }) || finding.evidence.some(fits);
    return isAbout && (conversationOf(finding) !== null || !kind || finding.kind === kind);
  }
  const { exchange } = news;
  const isRoutine = !exchange.failed && (isCardFetch(exchange.method) || isPollOrPush(exchange));
  return fits(exchange) && (!errors || exchange.failed) && (all === true || !isRoutine);
}
