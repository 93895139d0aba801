/** The objects that @a2a-js/sdk 1.x holds in memory, written as they would cross the wire. */

import { attempt, isObject, type JsonObject } from './json.js';
import { decodeState, protoStateName } from './payload.js';

const ROLES = ['ROLE_UNSPECIFIED', 'ROLE_USER', 'ROLE_AGENT'];
const BUS_EVENT_KINDS = ['task', 'message', 'statusUpdate', 'artifactUpdate'];
/** These hold the user's own JSON, in which `state: 3` and `''` mean nothing special. */
const FREE_FORM_KEYS = ['metadata', 'data', 'params', 'header'];
const MAX_DEPTH = 16;

/**
 * Takes a request, result, stream item, bus event or card. 0.3's objects are in wire form already, and keep their
 * meaning. The input is not changed, but the result shares its free-form data. Undefined when it cannot be read.
 */
export function toWireForm(value: unknown): unknown {
  return attempt(() => {
    const isBusEvent = isObject(value) && BUS_EVENT_KINDS.includes(value.kind as string) && isObject(value.data);
    return convert(isBusEvent ? { [value.kind as string]: value.data } : value, []);
  });
}

function convert(value: unknown, ancestors: unknown[]): unknown {
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.length).toString('base64');
  if (value instanceof Date) return value.toJSON();
  if (typeof value !== 'object' || value === null) return value;
  if (ancestors.length >= MAX_DEPTH || ancestors.includes(value)) return undefined;
  const path = [...ancestors, value];
  if (Array.isArray(value)) return value.map((entry) => convert(entry, path));
  // Only 0.3 has `kind`, and it writes out its false and empty fields.
  return 'kind' in value ? value : convertFields(value as JsonObject, path);
}

function convertFields(object: JsonObject, path: unknown[]): JsonObject {
  const fields: [string, unknown][] = [];
  for (const [key, value] of Object.entries(object)) {
    if (FREE_FORM_KEYS.includes(key)) {
      if (value !== undefined) fields.push([key, value]);
    } else if (isObject(value) && typeof value.$case === 'string') {
      // A protobuf oneof. Its member is written even when empty.
      fields.push([value.$case, value.$case === 'data' ? value.value : convert(value.value, path)]);
    } else if (typeof value === 'number' && (key === 'state' || key === 'status' || key === 'role')) {
      if (value !== 0)
        fields.push([key, key === 'role' ? (ROLES[value] ?? value) : protoStateName(decodeState(value))]);
    } else if (!isDefault(key, value)) {
      fields.push([key, convert(value, path)]);
    }
  }
  return Object.fromEntries(fields);
}

function isDefault(key: string, value: unknown): boolean {
  if (value === false) return key === 'append' || key === 'lastChunk' || key === 'returnImmediately';
  return value === undefined || value === '' || (Array.isArray(value) && value.length === 0);
}
