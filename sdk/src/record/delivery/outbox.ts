import type { Draft } from './encoder.js';

/** One OTLP request. */
export interface Batch {
  signal: 'traces' | 'logs' | 'metrics';
  body: Draft;
  /** About how large it is. */
  bytes: number;
  records: number;
  /** The spans that this batch is the first to report as open. */
  opens: string[];
  /** The spans, once reported as open, that this batch ends. */
  ends: string[];
}

export type Outbox = ReturnType<typeof createOutbox>;

/**
 * Batches that wait for the collector, oldest first, and the spans that it may believe to be open.
 * It runs in the delivery thread, so it may use only its arguments.
 */
export function createOutbox(maxBytes: number) {
  const maxRequestBytes = 2 * 1024 * 1024;
  const waiting: Batch[] = [];
  const open = new Set<string>();
  /** For the last batch of a beat, the time up to which it and those before it tell everything. */
  const marks = new WeakMap<Batch, number>();
  let reportedUntil = 0;
  let bytes = 0;
  let dropped = 0;

  function markAfter(batch: Batch | undefined, time: number): void {
    if (batch) marks.set(batch, time);
    else reportedUntil = time;
  }

  /** Takes a batch out for good, with the number of its records that will never arrive. */
  function settle(batch: Batch, lostRecords: number): void {
    const position = waiting.indexOf(batch);
    if (position < 0) return;
    waiting.splice(position, 1);
    const mark = marks.get(batch);
    if (mark !== undefined) markAfter(waiting[position - 1], mark);
    bytes -= batch.bytes;
    dropped += lostRecords;
    for (const spanId of batch.ends) open.delete(spanId);
  }

  function add(batch: Batch): void {
    // Metrics are cumulative, so the newest batch says all that older ones did.
    const outdated = batch.signal === 'metrics' && waiting.find((other) => other.signal === 'metrics');
    if (outdated) settle(outdated, 0);
    waiting.push(batch);
    bytes += batch.bytes;
    for (const spanId of batch.opens) open.add(spanId);
    for (let oldest = waiting[0]; oldest && bytes > maxBytes; oldest = waiting[0]) settle(oldest, oldest.records);
  }

  /**
   * The oldest batch, with those that can share its request: otherwise a collector that takes longer to answer than a
   * beat would fall ever further behind. Ends may overtake news, but news never overtakes an end.
   */
  function gather(): Batch[] {
    const [first] = waiting;
    const gathered: Batch[] = [];
    let total = 0;
    for (const batch of waiting) {
      if (first?.signal === 'logs' && batch.signal === 'traces') break;
      if (batch.signal !== first?.signal) continue;
      total += batch.bytes;
      if (
        batch !== first &&
        (total > maxRequestBytes || JSON.stringify(batch.body.resource) !== JSON.stringify(first.body.resource))
      )
        break;
      gathered.push(batch);
    }
    return gathered;
  }

  return {
    add,
    gather,
    settle,
    /** Says that all that happened before `time` has been added. */
    mark: (time: number) => markAfter(waiting.at(-1), time),
    waiting: waiting as readonly Batch[],
    open: () => [...open],
    dropped: () => dropped,
    reportedUntil: () => reportedUntil,
  };
}
