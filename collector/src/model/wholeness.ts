import { Attr } from '#sdk/wire/telemetry';
import { enclosing, isStock, type Observation, type Trace } from './observations.js';
import { asTexts } from './records.js';

/**
 * `working`: all that is open has open work beneath it, so none of it is in a deadlock.
 * `partial`: all has ended, but a span's parent or the far side of a call has not arrived.
 */
export type Wholeness = 'open' | 'working' | 'partial' | 'whole';

/** A guess at whether more of a trace is on its way. It may decide when to read the trace, and never what it means. */
export function wholenessOf(trace: Trace): Wholeness {
  const { observations, bySpanId } = trace;
  const open = observations.filter(({ endMs }) => endMs === null);
  if (open.length > 0) return isAllAtWork(trace, open) ? 'working' : 'open';
  let unanswered = 0;
  let hasOrphan = false;
  for (const span of observations) {
    if (isStock(span)) continue;
    if (span.role === 'client' && !span.failed) unanswered++;
    if (span.role !== 'server' || span.parentSpanId === null) continue;
    if (bySpanId.has(span.parentSpanId)) unanswered--;
    else hasOrphan = true;
  }
  const hasRoot = observations.some(({ parentSpanId }) => parentSpanId === null);
  return hasRoot && !hasOrphan && unanswered <= 0 ? 'whole' : 'partial';
}

function isAllAtWork(trace: Trace, open: Observation[]): boolean {
  // A tool's span stays open around a call that it waits on, and is then no work.
  const waiting = new Set(open.flatMap((span) => asTexts(span.attributes[Attr.within])));
  for (const { parentSpanId } of open) waiting.add(parentSpanId ?? '');
  const atWork = new Set(open.filter(({ role, spanId }) => role === 'work' && !waiting.has(spanId)));
  for (const span of atWork) atWork.add(enclosing(trace, span) ?? span);
  return open.every((span) => span.role === 'agent' || atWork.has(span));
}
