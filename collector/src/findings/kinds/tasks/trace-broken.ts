import { isSend } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import type { Call } from '../../../model/calls.js';
import { flatMap } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { type Observation, textAttribute } from '../../../model/observations.js';
import { serverSpans } from '../../../model/pairing.js';
import { requestText } from '../../failures.js';
import type { Memory, Recall, Shelf } from '../../memory.js';
import { defineRule, type Scene, type Verdict } from '../../rule.js';
import { callerAtStart, callerName } from '../../wording.js';
import { digest } from './answers.js';
import { mergeRepeats } from './repeats.js';
import { requestHeader } from './spans.js';

/** A send that came with trace context, by the clock of the instance that served it. */
interface Served {
  id: string;
  instanceId: string;
  startMs: number;
  endMs: number | null;
  messageId: string | null;
  text: string;
}

/** The latest for each agent. A call whose trace is broken lies in another activity than the one that led to it. */
const SERVED: Shelf<Served[]> = { name: 'served-sends' };
const MOST_SERVED = 8;

/** Under the key `tasks`: the latest tasks whose execution began a trace of its own. */
const DETACHED: Shelf<string[]> = { name: 'detached-executions' };
const MOST_DETACHED = 64;

type Diagnosis = Omit<Verdict, 'evidence'>;

/** Trace context was lost on the way, so one turn lies in several traces. */
export const traceBroken = defineRule({
  kind: 'trace-broken',
  incidental: true,
  thresholds: { traceWaitMs: 2000 },
  learn(activity, memory) {
    learnServed(activity, memory);
    learnDetached(activity, memory);
  },
  judge: (scene, { traceWaitMs }) =>
    mergeRepeats(
      // Polls and the like belong in traces of their own.
      scene.activity.calls
        .filter((call) => isSend(call.method))
        .flatMap((call): Verdict[] => {
          const found = [
            lostOnTheWire(call),
            lostAtExecutor(call, scene.memory),
            notForwarded(scene, call, traceWaitMs),
          ];
          return flatMap(found, (diagnosis) => (diagnosis ? [{ ...diagnosis, evidence: [call] }] : []));
        }),
    ),
});

function lostOnTheWire(call: Call): Diagnosis | undefined {
  const { inferred, client, caller, callee } = call;
  const [server] = serverSpans(call);
  if (!inferred || !client || !server || client.traceId === server.traceId || server.linked) return undefined;
  const [sent, received] = [requestHeader(client, 'traceparent'), requestHeader(server, 'traceparent')];
  if (received?.includes(client.traceId)) {
    const isSampled = Number.parseInt(received.trim().slice(53, 55), 16) % 2 === 1;
    if (!isSampled) return undefined;
    return {
      ...{ variant: 'not extracted', agent: callee, level: 'confirmed' },
      summary: `${callee} received ${callerName(caller)}'s traceparent header, but started a new trace.`,
      fix: `Instrument ${callee}'s HTTP server, and set the W3C trace context propagator.`,
    };
  }
  if (received || server.parentSpanId !== null) {
    return {
      ...{ variant: 'restarted', agent: callee, level: 'note' },
      summary: `Something between ${callerName(caller)} and ${callee} starts a trace of its own, as a gateway at a trust boundary does.`,
      fix: 'If that is not meant, have the gateway continue the incoming trace.',
    };
  }
  if (sent === null) {
    const servesTrace = client.parentSpanId !== null;
    return {
      ...{ variant: 'not sent', agent: caller, level: servesTrace ? 'confirmed' : 'note' },
      summary: `${callerAtStart(caller)} sent ${callee} no traceparent header, so ${callee} started a new trace.`,
      fix: `Instrument ${callerName(caller)}'s HTTP client, and set the W3C trace context propagator.`,
    };
  }
  const address =
    client.attributes[Attr.serverAddress] &&
    ` at ${client.attributes[Attr.serverAddress]}:${client.attributes[Attr.serverPort]}`;
  return sent && received === null
    ? {
        ...{ variant: 'stripped', agent: callee, level: 'confirmed' },
        summary: `${callerAtStart(caller)} sent a traceparent header to ${callee}${address ?? ''}, but it did not arrive, so ${callee} started a new trace.`,
        fix: `Have the proxy or gateway in front of ${callee} pass on the traceparent and tracestate headers.`,
      }
    : {
        ...{ variant: 'lost', agent: callee, level: 'suspected' },
        summary: `${callee} started a new trace for a message from ${callerName(caller)}; which side lost the context is unknown, because their headers were not recorded.`,
        fix: `Check that ${callerName(caller)} sends the traceparent header, that proxies pass it on, and that ${callee} reads it.`,
      };
}

function isDetached({ role, parentSpanId, linked }: Observation): boolean {
  return role === 'execution' && parentSpanId === null && !linked;
}

function learnDetached({ traces }: Activity, memory: Memory): void {
  for (const execution of flatMap(traces, (trace) => trace.observations.filter(isDetached))) {
    const taskId = textAttribute(execution, Attr.taskId);
    const known = memory.get(DETACHED, 'tasks') ?? [];
    if (taskId && !known.includes(taskId)) memory.set(DETACHED, 'tasks', [...known, taskId].slice(-MOST_DETACHED));
  }
}

function lostAtExecutor({ server, execution, taskId, callee }: Call, memory: Recall): Diagnosis | undefined {
  if (!server?.parentSpanId || execution || !taskId || !memory.get(DETACHED, 'tasks')?.includes(taskId))
    return undefined;
  return {
    ...{ variant: 'lost at executor', agent: callee, level: 'confirmed' },
    summary: `${callee} joined its caller's trace, but its executor ran task ${taskId} in a new one.`,
    fix: `Have ${callee} carry the trace context with each job that it hands to a thread or a queue.`,
  };
}

function learnServed(activity: Activity, memory: Memory): void {
  for (const call of activity.calls
    .filter(({ method, server }) => isSend(method) && server?.parentSpanId)
    .slice(-MOST_SERVED)) {
    const { id, instanceId, startMs, endMs } = call.server as Observation;
    const known = memory.get(SERVED, call.callee) ?? [];
    if (
      known.length === MOST_SERVED &&
      startMs < (known[0] as Served).startMs &&
      !known.some((other) => other.id === id)
    )
      continue;
    const lastMs = call.execution ? call.execution.endMs : endMs;
    const served = {
      id,
      instanceId,
      startMs,
      endMs: lastMs,
      messageId: call.messageId,
      text: digest(requestText(call)),
    };
    const others = known.filter((other) => other.id !== id);
    memory.set(SERVED, call.callee, [...others, served].sort((a, b) => a.startMs - b.startMs).slice(-MOST_SERVED));
  }
}

/** A send that begins a trace, from an agent that was serving a traced call at the time. */
function notForwarded(scene: Scene, call: Call, traceWaitMs: number): Diagnosis | undefined {
  const { client, caller, callee } = call;
  if (!client || !caller || client.parentSpanId !== null || client.linked || call.requestTaskId !== null)
    return undefined;
  // The call that was being served may be reported after this one, and only an agent that serves calls can lose one.
  const serves =
    scene.memory.get(SERVED, caller) !== undefined || scene.instancesOf(caller).some(({ served }) => served.length > 0);
  if (!serves || !scene.waited(call, traceWaitMs)) return undefined;
  const around = (scene.memory.get(SERVED, caller) ?? []).filter(
    ({ instanceId, startMs, endMs }) =>
      instanceId === client.instanceId && startMs <= client.startMs && client.startMs <= (endMs ?? client.startMs),
  );
  const text = digest(requestText(call));
  const references = client.attributes[Attr.referenceTaskIds];
  const referred = flatMap(Array.isArray(references) ? references : [], (id) => scene.callsAboutTask(String(id)));
  const isTiedById = around.some(
    ({ id, messageId }) =>
      (messageId !== null && messageId === call.messageId) || referred.some(({ server }) => server?.id === id),
  );
  const isTiedByText = text !== '' && around[0]?.text === text;
  // Timing says nothing when several calls are being served, or when a process plays its own user.
  if (!isTiedById && (around.length !== 1 || callee === caller)) return undefined;
  const link = isTiedById
    ? ''
    : `; the link is inferred from ${isTiedByText ? 'their timing and equal text' : 'timing alone'}`;
  return {
    ...{
      variant: 'not forwarded',
      agent: caller,
      level: isTiedById ? 'confirmed' : isTiedByText ? 'suspected' : 'note',
    },
    summary: `${caller} called ${callee} in a new trace while it was serving a call that came with one${link}.`,
    fix: `Have ${caller} carry the context to where it makes the call. In Node, bind a job with AsyncResource.bind before it goes on a queue; in Python, run it in contextvars.copy_context().`,
  };
}
