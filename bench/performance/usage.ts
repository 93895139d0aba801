/** What processes cost, as Linux's /proc tells it. */

import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { sum } from '../support/figures.js';

const TICKS_PER_SECOND = Number(execFileSync('getconf', ['CLK_TCK']));
const SAMPLE_EVERY_MS = 200;

/** A process or a thread may end at any moment. */
function unlessGone<Value>(read: () => Value, otherwise: Value): Value {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return otherwise;
    throw error;
  }
}

const readProc = (path: string) => unlessGone(() => readFileSync(`/proc/${path}`, 'utf8'), '');

/** The fields after the command's name, which may hold spaces. */
const statOf = (pid: number) => (readProc(`${pid}/stat`).split(') ').at(-1) ?? '').split(' ').map(Number);

function treeOf(root: number): number[] {
  const pids = readdirSync('/proc').map(Number).filter(Number.isInteger);
  const parents = new Map(pids.map((pid) => [pid, statOf(pid)[1]]));
  const from = (parent: number): number[] => [
    parent,
    ...pids.filter((pid) => parents.get(pid) === parent).flatMap(from),
  ];
  return from(root);
}

/** User and system time of a process and its descendants, those that have ended included. */
export function cpuSeconds(root: number): number {
  return sum(treeOf(root).flatMap((pid) => statOf(pid).slice(11, 15))) / TICKS_PER_SECOND;
}

export interface Memory {
  residentBytes: number;
  /** Without the pages of mapped files, which the kernel can take back. */
  anonymousBytes: number;
}

/** The function that it returns ends the watch and gives the peaks. */
export function watchMemory(roots: number[]): () => Memory {
  const total = (pids: number[], field: string) =>
    sum(pids.map((pid) => 1024 * Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readProc(`${pid}/status`))?.[1] ?? 0)));
  const atStart = roots.flatMap(treeOf);
  let anonymousBytes = 0;
  const sample = (pids: number[]) => {
    anonymousBytes = Math.max(anonymousBytes, total(pids, 'RssAnon'));
  };
  const timer = setInterval(sample, SAMPLE_EVERY_MS, atStart).unref();
  return () => {
    clearInterval(timer);
    const atEnd = roots.flatMap(treeOf);
    sample(atEnd);
    return { residentBytes: total(atEnd, 'VmHWM'), anonymousBytes };
  };
}

/** Blocks in use, since a file may be sparse. */
export function diskBytes(path: string): number {
  const stats = statSync(path);
  return stats.isDirectory() ? sum(readdirSync(path).map((name) => diskBytes(join(path, name)))) : stats.blocks * 512;
}

/** 127.0.0.1, the same within IPv6, and ::1, as /proc/net writes them. */
const LOOPBACK = /^(0100007F|0{16}FFFF00000100007F|0{24}01000000):/;
const LISTENING = '0A';

/** The ports on which a process or its descendants can be reached from another machine. */
export function exposedPorts(root: number): number[] {
  const linksOf = (pid: number) =>
    unlessGone(() => readdirSync(`/proc/${pid}/fd`), []).map((fd) =>
      unlessGone(() => readlinkSync(`/proc/${pid}/fd/${fd}`), ''),
    );
  const own = new Set(treeOf(root).flatMap(linksOf));
  return ['tcp', 'tcp6']
    .flatMap((table) => readProc(`net/${table}`).split('\n'))
    .map((line) => line.trim().split(/\s+/))
    .filter((row) => row[3] === LISTENING && own.has(`socket:[${row[9]}]`) && !LOOPBACK.test(row[1] ?? ''))
    .map((row) => Number.parseInt(row[1]?.split(':')[1] ?? '', 16));
}
