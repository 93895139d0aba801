import type { Call } from '../../../model/calls.js';
import { replyHeader } from '../../cards/headers.js';

/** How long a refusal asked its caller to wait. */
export function retryAfterMs(call: Call): number | undefined {
  const value = call.error ? replyHeader(call, 'retry-after')?.trim() : undefined;
  if (!value) return undefined;
  if (/^\d{1,9}(\.\d{1,9})?$/.test(value)) return Number(value) * 1000;
  // A date is by the callee's clock, so only its own `Date` can be subtracted. That one is rounded down.
  const waitMs = Date.parse(value) - Date.parse(replyHeader(call, 'date') ?? '') - 1000;
  return waitMs > 0 ? waitMs : undefined;
}
