/** The collector's CPU for a conversation that arrives bit by bit, and for one ten times as long at the same pace. */

import { setTimeout as pause } from 'node:timers/promises';
import { tempDir } from '../../test/support/processes.js';
import { stopwatch } from '../performance/session.js';
import { a2ascope } from '../performance/systems/a2ascope.js';
import { fetchJson, type Server } from '../performance/systems/system.js';
import { cpuSeconds } from '../performance/usage.js';
import { deliver } from '../reliability/traffic.js';
import { printTable, rounded, type Target, whole } from '../support/figures.js';
import { SHAPES, type Shape } from './shapes.js';

const [PIECES, PIECE_MS, GROWTH] = [10, 80, 10];

interface Cost {
  arriving: number;
  reading: number;
  slowestReplyMs: number;
}

async function costOf(server: Server, shape: Shape, times: number): Promise<Cost> {
  const { traceId, requests } = shape.make(shape.length * times, PIECES * times);
  const cpuMs = (): number => cpuSeconds(server.pids.collector as number) * 1000;
  const before = cpuMs();
  let slowestReplyMs = 0;
  for (const request of requests) {
    const [elapsed, paced] = [stopwatch(), pause(PIECE_MS)];
    await deliver(server.url, request);
    slowestReplyMs = Math.max(slowestReplyMs, elapsed() * 1000);
    await paced;
  }
  await server.caughtUp(0);
  const derived = cpuMs();
  for (const part of ['', '/timeline']) await fetchJson(`${server.url}/api/v1/conversations/${traceId}${part}`);
  return { arriving: derived - before, reading: cpuMs() - derived, slowestReplyMs };
}

/** A new collector for each shape, warmed up by a short one. */
async function measure(shape: Shape): Promise<[short: Cost, long: Cost]> {
  const folder = tempDir();
  const server = await a2ascope.start(folder.path);
  try {
    await costOf(server, shape, 1);
    return [await costOf(server, shape, 1), await costOf(server, shape, GROWTH)];
  } finally {
    await server.stop();
    folder.remove();
  }
}

export async function measureLongConversations(word: string): Promise<Target[]> {
  const rows: string[][] = [];
  const targets: Target[] = [];
  for (const shape of SHAPES.filter(({ name }) => name.includes(word))) {
    const [short, long] = await measure(shape);
    const both = (part: keyof Cost): string => `${rounded(short[part])} → ${rounded(long[part])}`;
    const lengths = `${whole(shape.length)} → ${whole(shape.length * GROWTH)}`;
    rows.push([shape.name, lengths, both('arriving'), both('reading'), both('slowestReplyMs')]);
    const figure = Math.max(long.arriving / short.arriving, long.reading / short.reading);
    targets.push({
      what: `${shape.name}: CPU for ten times as many`,
      figure,
      unit: '×',
      bound: 'at most',
      limit: GROWTH,
    });
  }
  printTable(
    ['Shape', 'Length', 'Storing and analysing, CPU ms', 'Reading it and its timeline, CPU ms', 'Slowest reply, ms'],
    rows,
  );
  return targets;
}
