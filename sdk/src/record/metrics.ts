/** Totals since the process started. OpenTelemetry's own reader collects asynchronously, which an exit cannot await. */
import { Attr, MetricName } from '../wire/telemetry.js';
import type { Attributes, Recording } from './recording.js';

/** In seconds. An agent's task can take minutes. */
export const DURATION_BOUNDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600];

const MAX_SERIES = 1000;
const OVERFLOW = { 'otel.metric.overflow': true };

export interface Series {
  attributes: Attributes;
  sum: number;
  count: number;
  /** Of a histogram, one count for each bound and one for the rest. */
  buckets: number[];
}

export interface Instrument {
  name: string;
  kind: 'histogram' | 'counter' | 'level';
  unit: string;
  series: Map<string, Series>;
}

export class Metrics {
  readonly #instruments = new Map<string, Instrument>();

  countCall(call: Recording): void {
    const name = call.side === 'client' ? MetricName.clientDuration : MetricName.serverDuration;
    const seconds = ((call.endTime ?? call.startTime) - call.startTime) / 1000;
    const detail = [Attr.protocolVersion, Attr.returnImmediately, Attr.errorType];
    this.#add({ name, kind: 'histogram', unit: 's' }, labels(call, ...detail), seconds);
    // A call that ends between two collections should still leave a level of zero.
    this.#addActive(call, 0);

    if (call.attributes[Attr.errorType] !== undefined) {
      const attributes = { ...labels(call, Attr.errorType), [Attr.spanKind]: call.side };
      this.#add({ name: MetricName.errors, kind: 'counter', unit: '{call}' }, attributes, 1);
    }
    const { sent, received } = call.messages;
    const messages = { kind: 'counter', unit: '{message}' } as const;
    if (sent > 0) this.#add({ name: MetricName.messagesSent, ...messages }, labels(call), sent);
    if (received > 0) this.#add({ name: MetricName.messagesReceived, ...messages }, labels(call), received);
  }

  countUndecoded(side: string): void {
    this.#add({ name: MetricName.undecoded, kind: 'counter', unit: '{body}' }, { [Attr.spanKind]: side }, 1);
  }

  collect(openCalls: Iterable<Recording>): Instrument[] {
    for (const { kind, series } of this.#instruments.values()) {
      if (kind === 'level') for (const point of series.values()) point.sum = 0;
    }
    for (const call of openCalls) this.#addActive(call, 1);
    return [...this.#instruments.values()];
  }

  #addActive(call: Recording, value: number): void {
    const name = call.side === 'client' ? MetricName.clientActive : MetricName.serverActive;
    this.#add({ name, kind: 'level', unit: '{call}' }, labels(call), value);
  }

  #add(description: Omit<Instrument, 'series'>, wanted: Attributes, value: number): void {
    const instrument = this.#instruments.get(description.name) ?? { ...description, series: new Map<string, Series>() };
    this.#instruments.set(description.name, instrument);
    const fits = instrument.series.size < MAX_SERIES || instrument.series.has(JSON.stringify(wanted));
    const attributes = fits ? wanted : OVERFLOW;
    const key = JSON.stringify(attributes);
    const series = instrument.series.get(key) ?? {
      attributes,
      sum: 0,
      count: 0,
      buckets: new Array<number>(DURATION_BOUNDS.length + 1).fill(0),
    };
    instrument.series.set(key, series);
    series.sum += value;
    series.count++;
    const bucket = DURATION_BOUNDS.filter((bound) => value > bound).length;
    series.buckets[bucket] = (series.buckets[bucket] ?? 0) + 1;
  }
}

function labels(call: Recording, ...more: string[]): Attributes {
  const picked: Attributes = {};
  for (const key of [Attr.agent, Attr.method, ...more]) {
    const value = call.attributes[key];
    if (value !== undefined) picked[key] = value;
  }
  return picked;
}
