/** Agents that hold calls open and send heartbeats, in real time. */

import { setTimeout as pause } from 'node:timers/promises';
import { type Export, heartbeatExport, progressExport } from '../../test/support/otlp-json.js';
import {
  call,
  type Emitter,
  EPOCH_MS,
  execution,
  newSpanId,
  span,
  statusUpdate,
  type TestSpan,
} from '../../test/support/telemetry.js';
import { deliver } from '../reliability/traffic.js';

const AGENTS = 20;
const HEARTBEAT_MS = 2000;
const CALLS_PER_REQUEST = 100;

export class OpenFleet {
  readonly #url: string;
  readonly #open = new Map<Emitter, string[]>();
  readonly #beating: Promise<void>[] = [];
  #isStopped = false;

  constructor(url: string) {
    this.#url = url;
  }

  /** Each is a blocking send whose callee is waiting for its model: four open spans. */
  async openCalls(count: number): Promise<void> {
    const agents = Array.from({ length: AGENTS }, (_, index) => ({ name: `holder-${index}`, port: 7000 + index }));
    for (let made = 0; made < count; made += CALLS_PER_REQUEST) {
      const spans = Array.from({ length: Math.min(CALLS_PER_REQUEST, count - made) }, (_, index) => {
        const [from, to] = [index % (AGENTS / 2), AGENTS / 2 + (index % 7)].map((place) => agents[place]);
        const own = send(from as Emitter, to as Emitter, ['submitted', 'working']);
        const { emitter, traceId, spanId: parentSpanId, startMs } = own[2];
        const attributes = { 'a2ascope.kind': 'work' };
        return [...own, span(emitter, { traceId, parentSpanId, startMs, name: 'POST model:443', attributes })];
      });
      await this.#report(spans.flat());
    }
  }

  /** Two new agents with one worker each call one another. Resolves with the name of one. */
  async deadlock(): Promise<string> {
    const [user, left, right] = ['user', 'left', 'right'].map((role) => ({ name: `${role}-${newSpanId()}` })) as [
      Emitter,
      Emitter,
      Emitter,
    ];
    const outer = send(user, left, ['submitted', 'working']);
    const inner = send(left, right, ['submitted', 'working'], outer[2]);
    await this.#report([...outer, ...inner, ...send(right, left, ['submitted'], inner[2])]);
    return left.name;
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await Promise.all(this.#beating);
  }

  async #report(spans: TestSpan[]): Promise<void> {
    const newcomers = new Set(spans.map(({ emitter }) => emitter).filter((emitter) => !this.#open.has(emitter)));
    for (const emitter of newcomers) this.#open.set(emitter, []);
    for (const { emitter, spanId } of spans) this.#open.get(emitter)?.push(spanId);
    for (const emitter of newcomers) this.#beating.push(this.#beat(emitter));
    await deliver(this.#url, together(spans.map((one) => progressExport(one, 0, [0, one.chunks.length]))));
  }

  async #beat(emitter: Emitter): Promise<void> {
    for (let sequence = 0; !this.#isStopped; sequence++) {
      const open = { 'a2ascope.open': this.#open.get(emitter) };
      await Promise.all([
        deliver(this.#url, heartbeatExport(emitter, sequence, open, Date.now())),
        pause(HEARTBEAT_MS),
      ]);
    }
  }
}

function send(from: Emitter, to: Emitter, states: string[], under?: TestSpan): [TestSpan, TestSpan, TestSpan] {
  const taskId = `t-${newSpanId()}`;
  const { client, server } = call({ from, to, under, taskId, text: taskId, at: Date.now() - EPOCH_MS, tookMs: 5 });
  const published = states.map((state) => statusUpdate(taskId, state));
  return [client, server, execution(server, published)];
}

export function together(logs: Export[]): Export {
  return {
    signal: 'logs',
    body: { resourceLogs: logs.flatMap(({ body }) => (body as { resourceLogs: object[] }).resourceLogs) },
  };
}
