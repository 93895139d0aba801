/** The measurements. In each, the setups take turns, and every round begins with another. */

import { median } from '../support/figures.js';
import { Figure, type Row } from './figures.js';
import { Member } from './fleet.js';
import { type Language, PROXY, type Setup } from './setups.js';
import { CHUNKS, type Kind, type Timing, User } from './traffic.js';

const MAX_CHUNK_DELAY_MS = 1;
/** A stream is about this many times the work of a send. */
const SENDS_PER_STREAM = 3;
const PACED_PER_TURN = 4;

export interface Effort {
  rounds: number;
  /** Of the usual number of conversations. */
  share: number;
}

function inTurn<T>(all: T[], round: number): T[] {
  return [...all.slice(round % all.length), ...all.slice(0, round % all.length)];
}

/** One setup's agents, and their user. */
class Entrant {
  readonly setup: Setup;
  /** Those that run under the setup. The user speaks to the first. */
  readonly members: [Member, ...Member[]];
  readonly #user: User;

  constructor(setup: Setup, members: [Member, ...Member[]]) {
    this.setup = setup;
    this.members = members;
    this.#user = new User(members[0].url);
  }

  async turn(kind: Kind, count: number): Promise<Timing[]> {
    const timings: Timing[] = [];
    while (timings.length < count) timings.push(await this.#user.converse(kind));
    return timings;
  }

  total(read: (member: Member) => number): number {
    return this.members.reduce((sum, member) => sum + read(member), 0);
  }

  /** Returns the bytes of telemetry for each conversation. */
  async finish(): Promise<number> {
    const { conversations } = this.#user;
    let bytes = 0;
    for (const member of this.members) bytes += await member.awaitTelemetry(conversations);
    for (const member of this.members) await member.stop();
    return bytes / conversations;
  }
}

const lasting = ({ setups }: Language) => setups.filter(({ isLauncher }) => !isLauncher);

export async function measureCalls(language: Language, { rounds, share }: Effort): Promise<Row[]> {
  const entrants: Entrant[] = [];
  for (const setup of lasting(language)) {
    const back = await Member.start(setup);
    entrants.push(new Entrant(setup, [await Member.start(setup, back), back]));
  }
  const rows: Row[] = [];
  for (const kind of ['send', 'stream'] as const) {
    const count = Math.ceil((language.sendsPerTurn * share) / (kind === 'send' ? 1 : SENDS_PER_STREAM));
    const [cpu, latency] = [new Figure(`CPU for a ${kind}, ms`, 2), new Figure(`Latency of a ${kind}, ms`, 2)];
    for (let round = 0; round < language.warmUpTurns; round++) {
      for (const entrant of inTurn(entrants, round)) await entrant.turn(kind, count);
    }
    // Exports follow their turn, so the CPU is read for whole rounds. What one round leaves over, the next pays for.
    const readCpu = () => new Map(entrants.map((entrant) => [entrant, entrant.total((member) => member.cpuMs())]));
    let before = readCpu();
    for (let round = 0; round < rounds; round++) {
      for (const entrant of inTurn(entrants, round)) {
        latency.add(entrant.setup, median((await entrant.turn(kind, count)).map(({ totalMs }) => totalMs)));
      }
      const after = readCpu();
      for (const [entrant, ms] of after) cpu.add(entrant.setup, (ms - Number(before.get(entrant))) / count);
      before = after;
    }
    rows.push({ figure: cpu, target: 'stock' }, { figure: latency, target: 'stock' });
  }
  const memory = new Figure('Peak memory of the calling agent, MB', 0);
  const sent = new Figure('Telemetry for a conversation, KB', 0);
  for (const { setup, members } of entrants) memory.add(setup, members[0].peakMb());
  await Promise.all(entrants.map(async (entrant) => sent.add(entrant.setup, (await entrant.finish()) / 1000)));
  return [...rows, { figure: memory }, { figure: sent }];
}

export async function measureStartUp({ setups }: Language, { rounds }: Effort): Promise<Row[]> {
  const [time, cpu] = [new Figure('Start-up, ms', 0), new Figure('CPU for start-up, ms', 0)];
  // The first round fills the caches.
  for (let round = 0; round <= rounds; round++) {
    for (const setup of inTurn(setups, round)) {
      const member = await Member.start(setup);
      if (round > 0) {
        cpu.add(setup, member.cpuMs());
        time.add(setup, member.startUpMs);
      }
      await member.stop();
    }
  }
  return [time, cpu].map((figure) => ({ figure, target: 'stock' }));
}

async function compareChunks(entrants: Entrant[], warmUps: number, { rounds, share }: Effort): Promise<Row[]> {
  const delay = new Figure('Delay of a chunk, ms', 2);
  for (const entrant of entrants) await entrant.turn('stream', Math.ceil(warmUps * share));
  for (let round = 0; round < rounds; round++) {
    for (const entrant of inTurn(entrants, round)) {
      const delays = (await entrant.turn('paced', PACED_PER_TURN)).flatMap(({ chunkMs }) => chunkMs);
      if (delays.length < (CHUNKS * PACED_PER_TURN) / 2) throw new Error('The chunks came without their times.');
      delay.add(entrant.setup, median(delays));
    }
  }
  await Promise.all(entrants.map((entrant) => entrant.finish()));
  return [{ figure: delay, target: MAX_CHUNK_DELAY_MS }];
}

/** Through an agent that passes a bare one's stream on, so that its SDK sees each chunk arrive, be published and leave. */
export async function measureChunks(language: Language, effort: Effort): Promise<Row[]> {
  const source = await Member.start(language.bare);
  const entrants: Entrant[] = [];
  for (const setup of lasting(language).filter(({ role }) => role !== 'aside')) {
    entrants.push(new Entrant(setup, [await Member.start(setup, source)]));
  }
  const rows = await compareChunks(entrants, language.sendsPerTurn / SENDS_PER_STREAM, effort);
  await source.stop();
  return rows;
}

/** A bare agent's stream, read directly and through the proxy. */
export async function measureProxy({ bare, sendsPerTurn }: Language, effort: Effort): Promise<Row[]> {
  const source = await Member.start(bare);
  const entrants = [
    new Entrant(bare, [await Member.start(bare)]),
    new Entrant(PROXY, [await Member.start(PROXY, source)]),
  ];
  const rows = await compareChunks(entrants, sendsPerTurn / SENDS_PER_STREAM, effort);
  await source.stop();
  return rows;
}
