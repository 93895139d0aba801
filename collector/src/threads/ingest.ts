import type { Ingested } from '../api/backend.js';
import { discountWait } from '../model/instances.js';
import { decodeRequest, type ExportRequest } from '../otlp/decode.js';
import { isStoreFault } from '../store/faults.js';
import type { Gatherer } from './gatherer.js';

/** Only a fault of the store rejects. */
export async function ingest(
  request: ExportRequest,
  gatherer: Gatherer,
  warn: (message: string) => void,
): Promise<Ingested> {
  try {
    const decoded = decodeRequest(request);
    if (decoded.outcome !== 'decoded') return decoded;
    if (request.heldMs) discountWait(decoded.batch.logs, request.heldMs);
    const { batch, refusals } = await gatherer.keep(decoded);
    // Repeats count too, until the monitor's next step.
    const backlogAdded = batch.spans.length + batch.logs.filter(({ traceId }) => traceId !== null).length;
    return { outcome: 'stored', refusals, backlogAdded };
  } catch (error) {
    if (isStoreFault(error)) throw error;
    // A retry would fail again, and hold up all that its sender has behind it.
    warn(`A request for /v1/${request.signal} could not be stored: ${error}`);
    return { outcome: 'invalid', message: `Nothing was stored: ${error}` };
  }
}
