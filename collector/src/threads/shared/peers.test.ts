import { describe, expect, test } from 'vitest';
import { LEASE_MS, type Note, Peers } from './peers.js';

const START_MS = 1_700_000_000_000;
const PLAIN: Note = {
  ...{ name: 'other', role: 'ingest', writtenMs: 0, claimMs: null, isMonitoring: false, hasLeft: false },
  ...{ storedMs: 0, fault: null, excused: [], refusing: [], backlog: 0, changed: null },
};
const MONITOR = { role: 'all', claimMs: 5, isMonitoring: true } as const;
const OWN: Note = { ...PLAIN, ...MONITOR, name: 'own' };

function watching() {
  const peers = new Peers('m');
  const notes = new Map<string, Note>();
  let ms = 0;
  /** A look each second. Before each, the collectors in `writing` rewrite their notes. */
  function pass(seconds: number, writing: Record<string, Partial<Note> & { skewMs?: number }> = {}) {
    for (let second = 0; second < seconds; second++) {
      ms += 1000;
      for (const [id, { skewMs = 0, ...note }] of Object.entries(writing))
        notes.set(id, { ...PLAIN, writtenMs: START_MS + ms + skewMs, ...note });
      peers.observe(new Map(notes), { steadyMs: ms, wallMs: START_MS + ms });
    }
  }
  return { peers, pass, lookAway: (awayMs: number) => (ms += awayMs), wallMs: () => START_MS + ms };
}

describe('the lease', () => {
  test('is free only well after its holder would have let it lapse', () => {
    const { peers, pass } = watching();
    pass(3, { a: MONITOR });
    pass(LEASE_MS / 1000 + 4);
    expect(peers.isLeaseFree).toBe(false);
    pass(2);
    expect(peers.isLeaseFree).toBe(true);
  });

  test('is free at once when its holder leaves', () => {
    const { peers, pass } = watching();
    pass(3, { a: MONITOR });
    pass(1, { a: { role: 'all', hasLeft: true } });
    expect(peers.isLeaseFree).toBe(true);
  });

  test.each([-3_600_000, 3_600_000])('stays with a holder whose clock is %i ms off, until it stops', (skewMs) => {
    const { peers, pass } = watching();
    for (let second = 0; second < 20; second++) {
      pass(1, { a: { ...MONITOR, skewMs } });
      expect(peers.isLeaseFree).toBe(false);
    }
    pass(16);
    expect(peers.isLeaseFree).toBe(true);
  });

  test('waits a moment for its holder after the store was down', () => {
    const { peers, pass, lookAway } = watching();
    pass(3, { a: MONITOR });
    lookAway(60_000);
    pass(3);
    expect(peers.isLeaseFree).toBe(false);
    pass(2);
    expect(peers.isLeaseFree).toBe(true);
  });

  test.each([
    ['z', { claimMs: 4 }, false, 'withdraw'],
    ['a', { claimMs: 5 }, false, 'withdraw'],
    ['z', { claimMs: 5 }, false, 'wait'],
    ['z', { claimMs: 6, isMonitoring: true }, false, 'withdraw'],
    ['a', { claimMs: 4 }, true, 'hold'],
    ['a', { claimMs: 4, isMonitoring: true }, true, 'withdraw'],
    ['a', { claimMs: null }, false, 'hold'],
  ])('against %s with %o, a claim from 5 (monitoring: %s) has to %s', (id, rival, isMonitoring, verdict) => {
    const { peers, pass } = watching();
    pass(1, { [id]: { role: 'all', ...rival } });
    expect(peers.weigh({ ...OWN, isMonitoring })).toBe(verdict);
  });
});

describe('silence is excused', () => {
  test('of those that another collector names, while it does', () => {
    const { peers, pass } = watching();
    pass(1, { a: { excused: ['i-1'] }, b: { excused: ['i-2'] } });
    expect(peers.excuses(OWN).excused).toEqual(['i-1', 'i-2']);
    pass(1, { a: { excused: 'everyone' } });
    expect(peers.excuses(OWN).excused).toBe('everyone');
    pass(1, { b: {} });
    expect(peers.excuses(OWN).excused).toEqual([]);
  });

  test('while a balancer may still be sending to a collector that died, but not to one that left', () => {
    const { peers, pass } = watching();
    pass(2, { a: {}, b: {}, c: {} });
    pass(1, { a: {}, b: {}, c: { hasLeft: true } });
    pass(5, { a: {}, b: {} });
    expect(peers.excuses(OWN).excused).toEqual([]);
    pass(3, { a: {} });
    expect(peers.excuses(OWN).excused).toBe('everyone');
    pass(27, { a: {} });
    expect(peers.excuses(OWN).excused).toEqual([]);
    pass(31, { a: {} });
    expect(peers.staleIds(OWN)).toEqual(['b', 'c']);
  });

  test('for as long as no ingest collector is up, except of agents that reach the full one', () => {
    const { peers, pass, wallMs } = watching();
    pass(2, { a: {} });
    const downMs = wallMs();
    pass(4000);
    expect([peers.excuses(OWN).excused, peers.staleIds(OWN)]).toEqual(['everyone', []]);
    expect(peers.warnings(OWN)).toEqual([expect.stringContaining('No ingest collector is running')]);

    const reached = { ...OWN, storedMs: wallMs() };
    expect(peers.excuses(reached)).toEqual({ excused: [], unheardSinceMs: downMs + 2500 });
    expect([peers.staleIds(reached), peers.warnings(reached)]).toEqual([['a'], []]);
  });

  test('while a collector stamps arrivals by a clock that is off', () => {
    const { peers, pass } = watching();
    pass(7, { a: { skewMs: -2000 } });
    expect([peers.excuses(OWN).excused, peers.warnings(OWN)]).toEqual([[], []]);
    pass(5, { a: { skewMs: -9500 } });
    expect([peers.excuses(OWN).excused, peers.warnings(OWN)]).toEqual(['everyone', [expect.stringContaining('clock')]]);
  });
});
