import type { MessagePort } from 'node:worker_threads';
import type { fetchCommands } from './commands.js';
import type { createEncoder, Encoder } from './encoder.js';
import type { Ending, heartbeatRequest, InstanceState } from './heartbeat.js';
import type { Library, loadLibrary } from './library.js';
import type { Batch, createOutbox } from './outbox.js';
import type { Parcel, StateFile, ThreadData } from './parcels.js';
import type { encodePlainly } from './plain-encoder.js';
import type { Outcome, post, RequestBody } from './post.js';

export interface ThreadParts {
  createEncoder: typeof createEncoder;
  createOutbox: typeof createOutbox;
  encodePlainly: typeof encodePlainly;
  fetchCommands: typeof fetchCommands;
  heartbeatRequest: typeof heartbeatRequest;
  loadLibrary: typeof loadLibrary;
  post: typeof post;
}

/**
 * The delivery thread. It is started from this function's text, so that it survives bundling, and therefore may use
 * only its arguments.
 *
 * Requests go out one at a time. Otherwise a heartbeat could be overtaken by the first record of a span that it does
 * not list, and the collector would take that span for lost.
 */
export function deliveryThread(load: NodeJS.Require, parts: ThreadParts): void {
  const heartbeatMs = 2000;
  const earlyHeartbeatMs = 1000;
  const commandsEveryMs = 1000;
  const loadLibraryAfterMs = 2000;
  const lookEveryMs = 50;
  const requestTimeoutMs = 10_000;
  const firstRetryMs = 250;
  const maxRetryAfterMs = 5000;
  const maxOutboxBytes = 32 * 1024 * 1024;
  const lanesAtExit = 4;
  const lastHeartbeatShare = 0.2;

  const fs: typeof import('node:fs') = load('node:fs');
  const threads: typeof import('node:worker_threads') = load('node:worker_threads');
  const data: ThreadData = threads.workerData;
  const port = threads.parentPort as MessagePort;
  const outbox = parts.createOutbox(maxOutboxBytes);
  outbox.mark(data.startedAt);
  let standing = data.standing;
  let loaded: { library: Library; encoder: Encoder } | undefined;
  let beatAt = 0;
  let heartbeatAt = Number.NEGATIVE_INFINITY;
  let batchesTurn = false;
  let heartbeatEndedAt = Number.NEGATIVE_INFINITY;
  let sequence = 0;
  let closing = false;
  let libraryFrom = data.libraryFrom;
  let warned = false;
  let wake = () => {};
  let inFlight: { batches: Batch[]; done: Promise<unknown> } | undefined;

  function attempt<T>(action: () => T): T | undefined {
    try {
      return action();
    } catch {
      // A closed stderr, a full disk or one bad batch must not stop delivery.
      return undefined;
    }
  }

  function warnOnce(problem: string): void {
    if (warned) return;
    warned = true;
    // console would go through the main thread, which may be blocked.
    const { origin, pathname } = new URL(standing.target.endpoint);
    attempt(() => fs.writeSync(2, `a2ascope: the collector at ${origin}${pathname.replace(/\/$/, '')} ${problem}\n`));
  }

  async function send(signal: string, body: RequestBody, timeoutMs: number): Promise<Outcome> {
    const outcome = await parts.post(load, standing.target, { signal, body, timeoutMs: Math.max(1, timeoutMs) });
    if (outcome.kind === 'refused') warnOnce(`refused telemetry (${outcome.reason}).`);
    if (outcome.kind === 'retry') {
      const next = closing ? '' : ' It is kept and sent again while this process runs.';
      warnOnce(`is not taking telemetry (${outcome.reason}).${next}`);
    }
    return outcome;
  }

  function encode(batches: Batch[]): RequestBody {
    const { body: first } = batches[0] as Batch;
    const spans = batches.flatMap((batch) => (batch.body.signal === 'metrics' ? [] : batch.body.spans));
    const body = first.signal === 'metrics' ? first : { ...first, spans };
    // The library's first use takes several times the CPU, which an exit cannot spare.
    if (!loaded || closing) return parts.encodePlainly(body, data.names);
    const { library, encoder } = loaded;
    return body.signal === 'traces' ? library.exporting(encoder.toSpans(body)) : encoder.toBytes(body);
  }

  /** In one request. */
  async function sendBatches(batches: Batch[], timeoutMs: number): Promise<Outcome> {
    const body = attempt(() => encode(batches));
    const outcome: Outcome = body
      ? await send((batches[0] as Batch).signal, body, timeoutMs)
      : { kind: 'refused', reason: 'not encoded' };
    if (outcome.kind === 'retry') return outcome;
    for (const [index, batch] of batches.entries()) {
      outbox.settle(batch, outcome.kind === 'refused' ? batch.records : index === 0 ? outcome.rejectedRecords : 0);
    }
    return outcome;
  }

  /** Also leaves a copy for `a2ascope run`, which sends the last heartbeat if this process is killed. */
  function takeState(): InstanceState {
    const state: StateFile = {
      endpoint: standing.target.endpoint,
      heldSignals: standing.heldSignals,
      writtenAt: Date.now(),
      beatAt,
      resource: standing.resource,
      sequence,
      startedAt: data.startedAt,
      served: standing.served,
      hosted: standing.hosted,
      open: outbox.open(),
      dropped: standing.dropped + outbox.dropped(),
      reportedUntil: outbox.reportedUntil(),
      abortable: standing.abortable,
    };
    const file = data.stateFile;
    if (file) {
      attempt(() => {
        fs.writeFileSync(`${file}.new`, JSON.stringify(state));
        fs.renameSync(`${file}.new`, file);
      });
    }
    return state;
  }

  function sendHeartbeat(timeoutMs: number, ending?: Ending): Promise<Outcome> {
    const body = parts.heartbeatRequest(data.names, takeState(), ending);
    sequence++;
    return send('logs', body, timeoutMs);
  }

  function pause(ms: number, untilNews: boolean): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, ms);
      if (!untilNews) return;
      wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  async function deliver(): Promise<void> {
    let deliveredAt = Number.NEGATIVE_INFINITY;
    let retryMs = firstRetryMs;
    while (!closing) {
      // The collector holds its verdicts until a heartbeat says that nothing more is on its way.
      const isAwaited = heartbeatAt < deliveredAt + heartbeatMs && outbox.waiting.length === 0;
      const periodMs = isAwaited ? earlyHeartbeatMs : heartbeatMs;
      const untilHeartbeatMs = heartbeatAt + periodMs - performance.now();
      // A slow collector makes every heartbeat overdue, so batches and heartbeats take turns.
      const batches: Batch[] = untilHeartbeatMs > 0 || batchesTurn ? outbox.gather() : [];
      if (batches.length === 0 && untilHeartbeatMs > 0) {
        await pause(untilHeartbeatMs, true);
        continue;
      }
      const isHeartbeat: boolean = batches.length === 0;
      batchesTurn = isHeartbeat;
      if (isHeartbeat) heartbeatAt = performance.now();
      const done = isHeartbeat ? sendHeartbeat(requestTimeoutMs) : sendBatches(batches, requestTimeoutMs);
      inFlight = { batches, done };
      const outcome = await done;
      inFlight = undefined;
      if (isHeartbeat) heartbeatEndedAt = performance.now();
      if (outcome.kind === 'accepted' && !isHeartbeat && batches[0]?.signal !== 'metrics')
        deliveredAt = performance.now();
      if (outcome.kind === 'retry') await pause(Math.min(outcome.afterMs ?? retryMs, maxRetryAfterMs), false);
      retryMs = outcome.kind === 'retry' ? Math.min(retryMs * 2, heartbeatMs) : firstRetryMs;
    }
  }

  /** Beside the deliveries, which a backlog may hold up. */
  async function relayCommands(): Promise<void> {
    const instanceId = String(standing.resource[data.names.Attr.instanceId]);
    let listed = 0;
    while (!closing) {
      const nextTime = pause(commandsEveryMs, false);
      const commands = standing.expectsCommands ? await parts.fetchCommands(load, standing.target, instanceId) : [];
      if (commands.length + listed > 0) port.postMessage(commands);
      listed = commands.length;
      await nextTime;
    }
  }

  /** Loading blocks this thread, and on a starved machine all of it at once would pass for a death. */
  async function freshHeartbeat(): Promise<void> {
    do await pause(lookEveryMs, false);
    while (!closing && performance.now() - heartbeatEndedAt > earlyHeartbeatMs);
  }

  /** Not at once, since a script may be over in less time than this takes. */
  async function prepare(file: string): Promise<void> {
    await pause(loadLibraryAfterMs, false);
    try {
      const library = await parts.loadLibrary(
        load,
        file,
        () => Atomics.load(data.flags.ending, 0) === 0,
        freshHeartbeat,
      );
      loaded = { library, encoder: parts.createEncoder(library, data.names) };
    } catch {
      // Batches go on being encoded plainly.
    }
  }

  /** One try for all that is left, side by side: the only heartbeat still to come waits for them. */
  async function close(ending: Ending, deadline: number): Promise<void> {
    closing = true;
    const droppedBefore = outbox.dropped();
    // A share and not a fixed time, so that a thread that starts late still puts the records first.
    const recordsDeadline = deadline - (deadline - Date.now()) * lastHeartbeatShare;
    const leftMs = () => recordsDeadline - Date.now();
    const rest = outbox.waiting.filter((batch) => !inFlight?.batches.includes(batch));
    const lane = async () => {
      for (let batch = rest.shift(); batch && leftMs() > 0; batch = rest.shift()) await sendBatches([batch], leftMs());
    };
    const lanes = Array.from({ length: lanesAtExit }, lane);
    await Promise.race([Promise.all([inFlight?.done, Promise.all(lanes)]), pause(leftMs(), false)]);
    for (const batch of outbox.waiting.slice()) outbox.settle(batch, batch.records);
    if (outbox.dropped() === droppedBefore) Atomics.store(data.flags.recordsTaken, 0, 1);
    const goodbye = await sendHeartbeat(deadline - Date.now(), ending);
    if (goodbye.kind === 'accepted') Atomics.store(data.flags.goodbyeTaken, 0, 1);
    attempt(() => data.stateFile && fs.rmSync(data.stateFile));
    Atomics.store(data.flags.finished, 0, 1);
    Atomics.notify(data.flags.finished, 0);
    port.postMessage('finished');
  }

  function receive(parcel: Parcel): void {
    // An agent that dies in its first call must already be known to have served.
    const agentsOf = ({ hosted, served }: Parcel['standing']) => JSON.stringify([hosted, served]);
    if (agentsOf(parcel.standing) !== agentsOf(standing)) {
      heartbeatAt = Number.NEGATIVE_INFINITY;
      batchesTurn = false;
    }
    standing = parcel.standing;
    for (const batch of parcel.batches) outbox.add(batch);
    if (parcel.until !== undefined) outbox.mark(parcel.until);
    beatAt = parcel.until ?? beatAt;
    if (data.stateFile) takeState();
    if (parcel.last) void close(parcel.last.ending, parcel.last.deadline);
    else wake();
    if (libraryFrom && parcel.batches.length > 0) {
      void prepare(libraryFrom);
      libraryFrom = undefined;
    }
  }

  // A script may be over before this thread has started. Its records then go first, and one heartbeat is enough.
  for (let early = threads.receiveMessageOnPort(port); early; early = threads.receiveMessageOnPort(port)) {
    receive(early.message);
  }
  port.on('message', receive);
  void deliver();
  void relayCommands();
}
