import { Attr, EventName } from '#sdk/wire/telemetry';
import { instanceOf, type Observation } from './observations.js';
import { asNumber, asText, asTexts, clampMs, type LogRecord, serviceOf, toMs } from './records.js';

/** Four missed heartbeats. */
export const LOST_AFTER_MS = 8000;

/** What an instance last said of itself. */
export interface Heartbeat {
  instanceId: string;
  service: string;
  sequence: number;
  startedMs: number;
  served: string[];
  /** The agents that it is ready to serve, called or not. */
  hosted: string[];
  openSpanIds: string[];
  dropped: number;
  /** By its own clock: when it was sent, and the moment before which all that happened has been reported. */
  sentMs: number | null;
  reportedUntilMs: number | null;
  /** Whether it lets a2ascope abort its calls to break a deadlock. */
  abortable: boolean;
  exit: 'goodbye' | 'crash' | null;
  exitDetail: string | null;
  host: string | null;
  pid: number | null;
  /** The agent's own release. */
  version: string | null;
  sdkVersion: string | null;
}

export interface Instance extends Heartbeat {
  /** When its latest heartbeat arrived, by the collector's clock. */
  heardMs: number;
  /** What turns its clock into the collector's: the least delay that its heartbeats have shown. */
  offsetMs: number | null;
  /** When `reportedUntilMs` last moved. It stands still while the event loop is blocked, and only lags under a backlog. */
  advancedMs: number;
  /** Set by the monitor, and cleared by the next heartbeat. */
  silent: boolean;
}

export type Instances = ReadonlyMap<string, Instance>;

export function readHeartbeat({ eventName, origin, attributes, timeNano }: LogRecord): Heartbeat | undefined {
  if (eventName !== EventName.heartbeat) return undefined;
  const exit = attributes[Attr.exit];
  return {
    instanceId: instanceOf(origin),
    service: serviceOf(origin),
    sequence: asNumber(attributes[Attr.sequence]) ?? 0,
    startedMs: clampMs(asNumber(attributes[Attr.startedAt]) ?? toMs(timeNano)),
    served: asTexts(attributes[Attr.served]),
    hosted: asTexts(attributes[Attr.hosted]),
    openSpanIds: asTexts(attributes[Attr.open]),
    dropped: asNumber(attributes[Attr.dropped]) ?? 0,
    sentMs: toMs(timeNano) || null,
    reportedUntilMs: asNumber(attributes[Attr.reportedUntil]) ?? null,
    abortable: attributes[Attr.abortable] === true,
    exit: exit === 'goodbye' || exit === 'crash' ? exit : null,
    exitDetail: asText(attributes[Attr.exitDetail]) ?? null,
    host: asText(origin.resource['host.name']) ?? null,
    pid: asNumber(origin.resource['process.pid']) ?? null,
    version: asText(origin.resource['service.version']) ?? null,
    sdkVersion: asText(origin.resource[Attr.sdkVersion]) ?? null,
  };
}

/** The instance after a heartbeat, which may be a repeat, out of order, or `run`'s report of how its child ended. */
export function hear(known: Instance | undefined, heartbeat: Heartbeat, nowMs: number): Instance {
  if (known?.exit) return known;
  const heard = { heardMs: nowMs, silent: false };
  if (known && heartbeat.exit) {
    const served = [...new Set([...known.served, ...heartbeat.served])];
    const hosted = [...new Set([...known.hosted, ...heartbeat.hosted])];
    const dropped = Math.max(known.dropped, heartbeat.dropped);
    return { ...known, served, hosted, dropped, exit: heartbeat.exit, exitDetail: heartbeat.exitDetail, ...heard };
  }
  if (known && known.sequence > heartbeat.sequence) return { ...known, ...heard };
  const advancedMs = known && known.reportedUntilMs === heartbeat.reportedUntilMs ? known.advancedMs : nowMs;
  return { ...heartbeat, ...heard, advancedMs, offsetMs: nextOffset(known?.offsetMs ?? null, heartbeat.sentMs, nowMs) };
}

/** A heartbeat's time serves only to find its sender's clock, which a wait within the collector must not seem to shift. */
export function discountWait(logs: LogRecord[], heldMs: number): void {
  for (const log of logs) {
    if (log.eventName === EventName.heartbeat && toMs(log.timeNano) > 0)
      log.timeNano = String(BigInt(log.timeNano) + BigInt(heldMs) * 1_000_000n);
  }
}

/** No heartbeat is this long on its way, so the sender's clock must have been set back. */
const CLOCK_STEP_MS = 15_000;
const DRIFT_PER_HEARTBEAT_MS = 20;

function nextOffset(knownMs: number | null, sentMs: number | null, nowMs: number): number | null {
  if (sentMs === null) return knownMs;
  const delayMs = nowMs - sentMs;
  if (knownMs === null || delayMs - knownMs > CLOCK_STEP_MS) return delayMs;
  return Math.min(delayMs, knownMs + DRIFT_PER_HEARTBEAT_MS);
}

/** Two beats, for an emitter that does not say how far it has reported. */
const ASSUMED_LAG_MS = 1000;

/** The moment, by the collector's clock, before which all that happened in a running instance has arrived. */
export function reportedMs({ heardMs, offsetMs, reportedUntilMs }: Instance): number {
  if (offsetMs === null || reportedUntilMs === null) return heardMs - ASSUMED_LAG_MS;
  return Math.min(heardMs, reportedUntilMs + offsetMs);
}

export function isAlive(instance: Instance): boolean {
  return instance.exit === null && !instance.silent;
}

/** False for a script, and for an agent that makes calls before it listens. */
export function isServing({ served, hosted }: Instance): boolean {
  return served.length + hosted.length > 0;
}

/** Whether an instance that has ended did so without a goodbye, and stood for an agent that has served calls. */
export function isDeath(ended: Instance, ofItsAgent: Instance[]): boolean {
  return ended.exit !== 'goodbye' && isServing(ended) && ofItsAgent.some(({ served }) => served.length > 0);
}

/** Whether an unfinished span will never be finished: its process is gone, or no longer has it open. */
export function isLost(
  observation: Pick<Observation, 'spanId' | 'instanceId' | 'endMs' | 'arrivedMs'>,
  instances: Instances,
): boolean {
  const instance = observation.endMs === null && instances.get(observation.instanceId);
  if (!instance) return false;
  if (!isAlive(instance)) return true;
  return instance.heardMs > observation.arrivedMs + LOST_AFTER_MS && !openIn(instance).has(observation.spanId);
}

const openSets = new WeakMap<string[], Set<string>>();

function openIn({ openSpanIds }: Instance): Set<string> {
  if (!openSets.has(openSpanIds)) openSets.set(openSpanIds, new Set(openSpanIds));
  return openSets.get(openSpanIds) as Set<string>;
}
