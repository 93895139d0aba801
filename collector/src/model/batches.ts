import type { Batch } from './records.js';

export const emptyBatch = (): Batch => ({ spans: [], logs: [], metrics: [] });

export const sizeOf = ({ spans, logs, metrics }: Batch): number => spans.length + logs.length + metrics.length;

export function addBatch(to: Batch, { spans, logs, metrics }: Batch): void {
  for (const span of spans) to.spans.push(span);
  for (const log of logs) to.logs.push(log);
  for (const metric of metrics) to.metrics.push(metric);
}
