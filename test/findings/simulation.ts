/** A plain simulation of agents with limited workers, and the telemetry that their SDKs would send. */

import { type Export, heartbeatExport, progressExport, spansExport } from '../support/otlp-json.js';
import {
  call,
  type Emitter,
  EPOCH_MS,
  execution,
  span,
  statusUpdate,
  type TestSpan,
  task,
} from '../support/telemetry.js';

export type Step = { think: number } | { model: number } | { ask: number; steps: Step[] };

export interface World {
  agents: { workers: number; skewMs: number }[];
  requests: { atMs: number; ask: number; steps: Step[] }[];
  /** Used in turn, for the delay of each request to the collector. */
  delaysMs: number[];
}

const STEP_MS = 100;
const BEAT_MS = 500;
const HEARTBEAT_MS = 2000;

interface Job {
  callId: string;
  agent: number;
  taskId: string;
  steps: Step[];
  spans: Record<'client' | 'server' | 'executed', TestSpan>;
  busyUntilMs: number;
  work?: TestSpan;
  child?: Job;
  state: 'submitted' | 'working' | 'completed';
}

export function simulate({ agents, requests, delaysMs }: World, untilMs: number) {
  const emitters: Emitter[] = agents.map(({ skewMs }, index) => ({ name: `agent${index}`, skewMs }));
  const user = { name: 'user' };
  const jobs: Job[] = [];
  const open = new Map<TestSpan, { sequence: number; chunks: number }>();
  const ended: TestSpan[] = [];
  let nowMs = 0;

  const begin = (one: TestSpan) => open.set(one, { sequence: 0, chunks: 0 });
  const finish = (one: TestSpan) => ended.push(Object.assign(one, { endMs: EPOCH_MS + nowMs + 5 }));
  const publish = (job: Job, item: object) => job.spans.executed.chunks.push({ atMs: EPOCH_MS + nowMs + 2, item });

  function send(from: Emitter, agent: number, steps: Step[], under?: TestSpan): Job {
    const taskId = `t${jobs.length}`;
    const { client, server } = call({ from, to: emitters[agent], at: nowMs, taskId, text: taskId, under });
    const spans = { client, server, executed: execution(server, []) };
    const callId = `${client.traceId}-${client.spanId}`;
    const job: Job = { callId, agent, taskId, steps: [...steps], spans, busyUntilMs: 0, state: 'submitted' };
    for (const one of Object.values(spans)) begin(one);
    publish(job, task(taskId, 'submitted'));
    jobs.push(job);
    return job;
  }

  function advance(job: Job) {
    const { agent, spans } = job;
    if (job.state === 'submitted') {
      if (jobs.filter((other) => other.agent === agent && other.state === 'working').length >= agents[agent].workers)
        return;
      job.state = 'working';
      publish(job, statusUpdate(job.taskId, 'working'));
    }
    if (job.state === 'completed' || nowMs < job.busyUntilMs || (job.child && job.child.state !== 'completed')) return;
    if (job.work) finish(job.work);
    job.work = undefined;
    const step = job.steps.shift();
    if (!step) {
      job.state = 'completed';
      publish(job, statusUpdate(job.taskId, 'completed'));
      for (const one of Object.values(spans)) finish(one);
    } else if ('ask' in step) job.child = send(emitters[agent], step.ask % agents.length, step.steps, spans.executed);
    else if ('think' in step) job.busyUntilMs = nowMs + step.think;
    else {
      job.busyUntilMs = nowMs + step.model;
      const place = {
        traceId: spans.executed.traceId,
        parentSpanId: spans.executed.spanId,
        startMs: EPOCH_MS + nowMs + 3,
      };
      job.work = span(emitters[agent], {
        ...place,
        name: 'POST model:443',
        kind: 'client',
        attributes: { 'a2ascope.kind': 'work' },
      });
      begin(job.work);
    }
  }

  const deliveries: { atMs: number; request: Export }[] = [];
  const lastArrivalMs = new Map<Emitter, number>();
  /** Each process sends one request at a time, so its own stay in order. Those of different processes do not. */
  function deliver(emitter: Emitter, requests: Export[]) {
    const atMs = Math.max(nowMs + delaysMs[deliveries.length % delaysMs.length], lastArrivalMs.get(emitter) ?? 0);
    lastArrivalMs.set(emitter, atMs);
    deliveries.push(...requests.map((request) => ({ atMs: EPOCH_MS + atMs, request })));
  }

  function beat(emitter: Emitter) {
    const done = ended.filter((one) => one.emitter === emitter && open.delete(one));
    const news = [...open].flatMap(([one, sent]) => {
      if (one.emitter !== emitter || (sent.sequence > 0 && sent.chunks === one.chunks.length)) return [];
      open.set(one, { sequence: sent.sequence + 1, chunks: one.chunks.length });
      return progressExport(one, sent.sequence, [sent.chunks, one.chunks.length]);
    });
    const openIds = [...open.keys()].filter((one) => one.emitter === emitter).map((one) => one.spanId);
    const attributes = { 'a2ascope.open': openIds, 'a2ascope.served': emitter === user ? [] : [emitter.name] };
    const heartbeat =
      nowMs % HEARTBEAT_MS < BEAT_MS ? [heartbeatExport(emitter, nowMs, attributes, EPOCH_MS + nowMs)] : [];
    const batches = [...(done.length > 0 ? [spansExport(done)] : []), ...news];
    for (const requests of [batches, heartbeat]) if (requests.length > 0) deliver(emitter, requests);
  }

  for (; nowMs <= untilMs; nowMs += STEP_MS) {
    for (const { atMs, ask, steps } of requests) if (atMs === nowMs) send(user, ask % agents.length, steps);
    for (const job of jobs) advance(job);
    for (const [index, emitter] of [user, ...emitters].entries())
      if ((nowMs - index * STEP_MS) % BEAT_MS === 0) beat(emitter);
  }
  return {
    deliveries: deliveries.sort((a, b) => a.atMs - b.atMs),
    unfinishedCallIds: jobs.filter(({ state }) => state !== 'completed').map(({ callId }) => callId),
    isAtRest: jobs.every((job) => job.state === 'completed' || job.busyUntilMs < untilMs - 10_000),
  };
}
