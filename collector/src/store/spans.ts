/** What every engine has to know of a span. */

import { Attr } from '#sdk/wire/telemetry';
import type { Attributes, SpanRecord } from '../model/records.js';
import type { TraceFilter } from './store.js';

/** Only the SDK's copy of a host's span says which call it served, so the copy is kept whichever comes first. */
export function isCopy({ attributes }: Pick<SpanRecord, 'attributes'>): boolean {
  return attributes[Attr.kind] === 'work' || attributes[Attr.kind] === 'agent';
}

export function hasAttribute(attributes: Attributes, { key, value }: NonNullable<TraceFilter['attribute']>): boolean {
  return (
    Object.hasOwn(attributes, key) &&
    (value === undefined || [attributes[key]].flat().some((one) => typeof one !== 'object' && String(one) === value))
  );
}
