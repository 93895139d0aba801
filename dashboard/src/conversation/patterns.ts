import { isSend } from '../api/protocol';
import { formatCount, plural } from '../format/quantities';
import { type CallNode, withDescendants } from './call-tree';
import { repeatsOf } from './repeats';

export type PatternKind = 'sequential' | 'parallel' | 'loop' | 'writer-critic' | 'supervisor' | 'retries';

/** A way in which sends were arranged. It follows from their order alone, never from what they say. */
export interface Pattern {
  id: string;
  kind: PatternKind;
  summary: string;
  /** The sends that make it up, in order. */
  sends: CallNode[];
  /** Of a loop, the send that begins each round. */
  roundStarts?: CallNode[];
  /** What the diagram folds into one row. */
  fold?: { label: string; nodes: CallNode[] };
}

export const PATTERN_TITLES: Record<PatternKind, string> = {
  sequential: 'Sequential',
  parallel: 'Parallel',
  loop: 'Loop',
  'writer-critic': 'Writer and critic',
  supervisor: 'Supervisor',
  retries: 'Retries',
};

const NAMES_SHOWN = 4;

/** The attempts at sending one message. */
type Attempts = CallNode[];
/** Messages that were under way at the same time. */
type Batch = Attempts[];

export function patternsOf(tree: ReadonlyMap<string, CallNode>): Pattern[] {
  const sends = [...tree.values()].filter(({ call }) => isSend(call.method));
  const messages = grouped(sends, ({ call }) => call.retryOf ?? call.id);
  // The turns of a chat are traces of their own, and no loop.
  const siblings = grouped(messages, (attempts) => {
    const { parentId, traceId, caller } = first(attempts).call;
    return parentId ?? `${traceId} ${caller}`;
  });
  const arranged = [...siblings.flatMap(amongSiblings), ...chainsOf(sends).flatMap(alongChain)];
  return [...(arranged.length > 0 ? arranged : sequential(messages)), ...messages.flatMap(retried)];
}

function amongSiblings(messages: Attempts[]): Pattern[] {
  const batches = batchesOf(messages);
  const keyOf = (batch: Batch) => JSON.stringify(calleesOf(batch.flat()).sort());
  const repeats = repeatsOf(batches, keyOf);

  const patterns = repeats.map(({ period, rounds }) => {
    const callees = calleesOf(first(rounds).flat(2));
    const kind = period === 2 && first(rounds).flat().length === 2 ? 'writer-critic' : 'loop';
    const names = kind === 'loop' ? listed(callees, ', ') : callees.join(' ⇄ ');
    const sendsByRound = rounds.map((round) => round.flat(2));
    return loop(kind, names, sendsByRound, withDescendants);
  });
  for (const batch of batches.filter(({ length }) => length > 1)) {
    const summary = `${plural(batch.length, 'call')} to ${listed(calleesOf(batch.flat()), ', ')}`;
    patterns.push(pattern('parallel', summary, batch.flat()));
  }

  const sends = messages.flat();
  const callees = calleesOf(sends);
  const comesBack = new Set(batches.map(keyOf)).size < batches.length;
  const inLoops = repeats.flatMap(({ rounds }) => rounds.flat()).length;
  if (callees.length > 1 && comesBack && inLoops < batches.length) {
    const summary = `${first(sends).call.caller ?? 'The caller'} directs ${listed(callees, ', ')}`;
    patterns.unshift(pattern('supervisor', summary, sends));
  }
  return patterns;
}

function batchesOf(messages: Attempts[]): Batch[] {
  const batches: Batch[] = [];
  let busyUntil = -1;
  for (const attempts of messages) {
    if (first(attempts).start < busyUntil) batches.at(-1)?.push(attempts);
    else batches.push([attempts]);
    busyUntil = Math.max(busyUntil, attempts.at(-1)?.end ?? -1);
  }
  return batches;
}

/** Runs of sends, each the last that was made while serving the one before. */
function chainsOf(sends: CallNode[]): CallNode[][] {
  const chained = new Set<CallNode>();
  return sends.map((head) => {
    const chain: CallNode[] = [];
    let node: CallNode | undefined = head;
    for (; node && !chained.has(node); node = node.children.findLast(({ call }) => isSend(call.method))) {
      chained.add(node);
      chain.push(node);
    }
    return chain;
  });
}

/** Work that is handed round in a circle. Each round lies inside the one before. */
function alongChain(chain: CallNode[]): Pattern[] {
  return repeatsOf(chain, ({ call }) => call.callee).map(({ rounds }) => {
    const callees = first(rounds).map(({ call }) => call.callee);
    const onChain = new Set(chain);
    const withBranches = (nodes: CallNode[]) =>
      nodes.flatMap((node) => [node, ...withDescendants(node.children.filter((child) => !onChain.has(child)))]);
    return {
      ...loop('loop', [...callees, first(callees)].join(' → '), rounds, withBranches),
      id: `ring:${first(first(rounds)).call.id}`,
    };
  });
}

/** The first round shows how a loop goes and the last how it ended, so only those between fold. */
function loop(kind: PatternKind, names: string, rounds: CallNode[][], expand: typeof withDescendants): Pattern {
  const between = rounds.slice(1, -1);
  return {
    ...pattern(kind, `${plural(rounds.length, 'round')} of ${names}`, rounds.flat()),
    roundStarts: rounds.map(first),
    fold:
      between.length > 0 ? { label: plural(between.length, 'more round'), nodes: expand(between.flat()) } : undefined,
  };
}

function retried(attempts: Attempts): Pattern[] {
  if (attempts.length < 3) return [];
  const earlier = attempts.slice(0, -1);
  const fold = { label: plural(earlier.length, 'earlier attempt'), nodes: withDescendants(earlier) };
  return [{ ...pattern('retries', `${attempts.length} attempts at ${first(attempts).call.callee}`, attempts), fold }];
}

function sequential(messages: Attempts[]): Pattern[] {
  const steps = grouped(messages.map(first), ({ call }) => call.traceId).find((sends) => calleesOf(sends).length > 1);
  return steps ? [pattern('sequential', listed(calleesOf(steps), ' → '), steps)] : [];
}

const pattern = (kind: PatternKind, summary: string, sends: CallNode[]): Pattern => ({
  id: `${kind}:${first(sends).call.id}`,
  kind,
  summary,
  sends,
});

const calleesOf = (nodes: CallNode[]) => [...new Set(nodes.map(({ call }) => call.callee))];

function listed(names: string[], separator: string): string {
  const rest = names.length - NAMES_SHOWN;
  return names.slice(0, NAMES_SHOWN).join(separator) + (rest > 0 ? ` and ${formatCount(rest)} more` : '');
}

/** Of a list that is never empty. */
const first = <Item>(items: Item[]) => items[0] as Item;

function grouped<Item>(items: Item[], keyOf: (item: Item) => string): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}
