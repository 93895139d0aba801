/** Pairs the calls of two conversations, and finds where they part. */

import { isSend } from '#sdk/wire/model';
import type { Conversation, ConversationSummary } from '../api/schemas/conversations.js';
import type { Change, Diff, DiffCall, DiffRow, Parting } from '../api/schemas/diff.js';
import type { Finding } from '../api/schemas/findings.js';
import { type Branch, type Exchange, exchangesOf, isRoutineCardFetch, replyOf, treeOf } from '../format/exchanges.js';
import { groupBy, keyOf } from '../model/collections.js';

const NOTABLE_MS = 250;
const NOTABLE_RATIO = 1.5;

/** What shows as a call begins, and so before anything beneath it. The rest shows as it ends. */
const AT_START: Change[] = ['missing', 'added', 'order', 'request'];
const AT_END: Change[] = ['error', 'state', 'reply'];

export function diffConversations(a: Conversation, b: Conversation): Diff {
  // A replay sends the calls that a root made, without the root.
  const withRoots = a.roots.length > 0 && b.roots.length > 0;

  const rows: DiffRow[] = [];
  const partings: Parting[] = [];
  function walk(left: Branch[], right: Branch[], depth: number): void {
    let previous: Pair<Branch> | undefined;
    for (const pair of pairUp(left, right, depth === 0 ? ENTRY_KEYS : KEYS)) {
      const changes = changesOf(pair, previous);
      const row = rows.push({ depth, a: toCall(pair.a), b: toCall(pair.b), changes }) - 1;
      const note = (some: Change[]): void => {
        for (const change of some) if (changes.includes(change)) partings.push({ row, change });
      };
      note(AT_START);
      walk(pair.a?.children ?? [], pair.b?.children ?? [], depth + 1);
      // A push only repeats the state of the send above it.
      note(pair.a?.method === 'PushNotification' ? ['error'] : AT_END);
      if (pair.a && pair.b) previous = pair;
    }
  }
  walk(branchesOf(a, withRoots), branchesOf(b, withRoots), 0);

  const findings = pairFindings(a.findings, b.findings);
  return {
    a: summaryOf(a),
    b: summaryOf(b),
    same: partings.length === 0 && a.status === b.status && findings.every((pair) => pair.a && pair.b),
    firstDifference: partings[0] ?? null,
    firstOutcomeDifference: partings.find(({ change }) => change !== 'request' && change !== 'reply') ?? null,
    rows,
    findings,
  };
}

/** Whether a caller fetches a card or polls is a matter of its cache and of timing. */
function branchesOf(conversation: Conversation, withRoots: boolean): Branch[] {
  const exchanges = exchangesOf(conversation).filter((one) => withRoots || one.call);
  const sent = new Set(exchanges.flatMap(({ method, call }) => (isSend(method) && call?.taskId) || []));
  const isEcho = ({ method, failed, call }: Exchange): boolean =>
    method === 'GetTask' && !failed && sent.has(call?.taskId ?? '');
  return treeOf(exchanges.filter((one) => !isRoutineCardFetch(one) && !isEcho(one)));
}

interface Pair<Item> {
  a?: Item;
  b?: Item;
}

type Key<Item> = (item: Item) => string;

/** To stream a message or not is the same delegation. */
const actionOf = ({ method }: Branch): string => (isSend(method) ? 'send' : method);

/** From the strictest, so that one send more in a fan-out does not shift all the others. */
const KEYS: Key<Branch>[] = [
  (call) => keyOf(call.callee, actionOf(call), comparable(call.request)),
  (call) => keyOf(call.callee, actionOf(call)),
];

/** The same request may have been put to another deployment, under another name. */
const ENTRY_KEYS: Key<Branch>[] = [...KEYS, (call) => keyOf(actionOf(call), comparable(call.request)), actionOf];

/** In A's order, with what only B has after the pair that it follows there. */
function pairUp<Item>(left: Item[], right: Item[], keys: Key<Item>[]): Pair<Item>[] {
  const partners = new Map<Item, Item>();
  const taken = new Set<Item>();
  for (const key of keys) {
    const free = groupBy(right.toReversed(), (item) => (taken.has(item) ? undefined : key(item)));
    for (const item of left) {
      const partner = partners.has(item) ? undefined : free.get(key(item))?.pop();
      if (!partner) continue;
      partners.set(item, partner);
      taken.add(partner);
    }
  }
  let anchor: Item | null = null;
  const addedAfter = groupBy(right, (item) => {
    if (!taken.has(item)) return anchor;
    anchor = item;
    return undefined;
  });

  const pairs: Pair<Item>[] = [];
  let added = addedAfter.get(null) ?? [];
  const flush = (): void => {
    for (const b of added) pairs.push({ b });
  };
  for (const a of left) {
    const b = partners.get(a);
    if (b) {
      flush();
      added = addedAfter.get(b) ?? [];
    }
    pairs.push({ a, b });
  }
  flush();
  return pairs;
}

function changesOf({ a, b }: Pair<Branch>, previous: Pair<Branch> | undefined): Change[] {
  if (!a || !b) return [a ? 'missing' : 'added'];
  const [shorterMs, longerMs] = [a.durationMs, b.durationMs].sort((x, y) => Number(x) - Number(y));
  const differs: Partial<Record<Change, boolean>> = {
    order: follows(a, previous?.a) && follows(previous?.b, b),
    request: comparable(a.request) !== comparable(b.request),
    state: a.state !== b.state || a.open !== b.open || (!a.error && !b.error && a.outcome !== b.outcome),
    error: a.error?.type !== b.error?.type,
    reply: comparable(replyOf(a)) !== comparable(replyOf(b)),
    time: shorterMs != null && Number(longerMs) >= Math.max(shorterMs + NOTABLE_MS, shorterMs * NOTABLE_RATIO),
    tokens: a.tokens !== b.tokens,
  };
  return (Object.keys(differs) as Change[]).filter((change) => differs[change]);
}

/** Sends that run side by side have no order, and polls have none worth telling. */
function follows(later: Branch | undefined, earlier: Branch | undefined): boolean {
  if (!later || !earlier || earlier.open || !isSend(later.method) || !isSend(earlier.method)) return false;
  return later.startMs >= earlier.lastMs && later.startMs > earlier.startMs;
}

const FRESH =
  /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b[\da-f]{32}\b|\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?/gi;

/** Ids and timestamps are new in every run. */
function comparable(text: string): string {
  return text.replace(FRESH, '#');
}

function toCall(branch: Branch | undefined): DiffCall | null {
  if (!branch) return null;
  const { id, caller, callee, method, open, state, states, error, outcome, failed, request, durationMs, tokens } =
    branch;
  return {
    ...{ id, caller, callee, method, count: branch.ids.length, open, state, states, error, outcome, failed },
    ...{ request, reply: replyOf(branch), durationMs, tokens },
  };
}

function pairFindings(a: Finding[], b: Finding[]): Diff['findings'] {
  const heard = (findings: Finding[]): Finding[] => findings.filter(({ muted }) => !muted);
  return pairUp(heard(a), heard(b), [({ kind, agent }) => keyOf(kind, agent)]).map((pair) => {
    const { kind, agent } = (pair.a ?? pair.b) as Finding;
    return { kind, agent, a: pair.a ?? null, b: pair.b ?? null };
  });
}

function summaryOf(conversation: Conversation): ConversationSummary {
  const { id, status, agents, title, startedAt, durationMs, callCount, errorCount, usage, findingKinds } = conversation;
  return { id, status, agents, title, startedAt, durationMs, callCount, errorCount, usage, findingKinds };
}
