/** Totals since the process started. OpenTelemetry's own reader collects asynchronously, which an exit cannot await. */
import { Attr, MetricName } from '../wire/telemetry.js';
import type { Attributes, Recording } from './recording.js';

/** In seconds. An agent's task can take minutes. */
export const DURATION_BOUNDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600];

const MAX_SERIES = 1000;
const OVERFLOW: Labels = { key: 'overflow', attributes: () => ({ 'otel.metric.overflow': true }) };
const BY_METHOD = [Attr.agent, Attr.method];
const IN_DETAIL = [...BY_METHOD, Attr.protocolVersion, Attr.returnImmediately, Attr.errorType];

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
    const byMethod = labels(call.attributes, BY_METHOD);
    this.#add({ name, kind: 'histogram', unit: 's' }, labels(call.attributes, IN_DETAIL), seconds);
    // A call that ends between two collections should still leave a level of zero.
    this.#addActive(call, byMethod, 0);

    if (call.attributes[Attr.errorType] !== undefined) {
      const withSide = { ...call.attributes, [Attr.spanKind]: call.side };
      const byError = labels(withSide, [...BY_METHOD, Attr.errorType, Attr.spanKind]);
      this.#add({ name: MetricName.errors, kind: 'counter', unit: '{call}' }, byError, 1);
    }
    const { sent, received } = call.messages;
    const messages = { kind: 'counter', unit: '{message}' } as const;
    if (sent > 0) this.#add({ name: MetricName.messagesSent, ...messages }, byMethod, sent);
    if (received > 0) this.#add({ name: MetricName.messagesReceived, ...messages }, byMethod, received);
  }

  countUndecoded(side: string): void {
    const bySide = labels({ [Attr.spanKind]: side }, [Attr.spanKind]);
    this.#add({ name: MetricName.undecoded, kind: 'counter', unit: '{body}' }, bySide, 1);
  }

  collect(openCalls: Iterable<Recording>): Instrument[] {
    for (const { kind, series } of this.#instruments.values()) {
      if (kind === 'level') for (const point of series.values()) point.sum = 0;
    }
    for (const call of openCalls) this.#addActive(call, labels(call.attributes, BY_METHOD), 1);
    return [...this.#instruments.values()];
  }

  #addActive(call: Recording, byMethod: Labels, value: number): void {
    const name = call.side === 'client' ? MetricName.clientActive : MetricName.serverActive;
    this.#add({ name, kind: 'level', unit: '{call}' }, byMethod, value);
  }

  #add(description: Omit<Instrument, 'series'>, wanted: Labels, value: number): void {
    let instrument = this.#instruments.get(description.name);
    if (!instrument) {
      instrument = { ...description, series: new Map() };
      this.#instruments.set(description.name, instrument);
    }
    const series = instrument.series.get(wanted.key) ?? addSeries(instrument, wanted);
    series.sum += value;
    series.count++;
    const bucket = DURATION_BOUNDS.findLastIndex((bound) => value > bound) + 1;
    series.buckets[bucket] = (series.buckets[bucket] ?? 0) + 1;
  }
}

function addSeries({ series }: Instrument, wanted: Labels): Series {
  const { key, attributes } = series.size < MAX_SERIES ? wanted : OVERFLOW;
  const buckets = new Array<number>(DURATION_BOUNDS.length + 1).fill(0);
  const added = series.get(key) ?? { attributes: attributes(), sum: 0, count: 0, buckets };
  series.set(key, added);
  return added;
}

/** A series' attributes are made only for its first value. */
interface Labels {
  key: string;
  attributes(): Attributes;
}

function labels(from: Attributes, names: string[]): Labels {
  const picked = () => names.flatMap((name) => (from[name] === undefined ? [] : [[name, from[name]]]));
  return { key: JSON.stringify(names.map((name) => from[name])), attributes: () => Object.fromEntries(picked()) };
}
