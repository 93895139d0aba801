import type { Random } from './random.js';

/** user.mjs plays each. */
export const KINDS = [
  'blocking',
  'streaming',
  'polling',
  'subscribing',
  'push',
  'input-required',
  'fan-out',
  'callback',
  'consulting',
  'queue',
  'long model call',
  'retry',
  'fallback',
  'cancel',
  'review rounds',
] as const;

const VERSIONS = ['0.3', '1.x'] as const;
export type Version = (typeof VERSIONS)[number];

export interface Play {
  id: number;
  kind: (typeof KINDS)[number];
  version: Version;
  topic: string;
  /** How long one step of an agent's takes. */
  ms: number;
}

const PLACES = ['Lyon', 'Porto', 'Kyoto', 'Quito', 'Accra', 'Tartu', 'Hobart'];

/** Equal shares of each kind on each version, in a random order. */
export function planConversations(count: number, random: Random): Play[] {
  const plays = Array.from({ length: count }, (_, index) => {
    const kind = KINDS[index % KINDS.length] as Play['kind'];
    const version = VERSIONS[Math.floor(index / KINDS.length) % VERSIONS.length] as Version;
    // A long call outlasts the default --stall-after.
    const ms = Math.round(kind === 'long model call' ? random(32_000, 40_000) : random(50, 600));
    return { kind, version, ms, rank: random(0, 1) };
  });
  return plays
    .sort((a, b) => a.rank - b.rank)
    .map(({ kind, version, ms }, id) => ({ id, kind, version, ms, topic: `${PLACES[id % PLACES.length]} trip ${id}` }));
}

export function expectedState({ kind }: Play): string {
  return kind === 'cancel' ? 'canceled' : 'completed';
}
