/** Readers for single fields. Parsed JSON and decoded protobuf have the same shape, so each takes both. */

import { LIMITS } from '../model/limits.js';
import { type Attributes, isObject, setField, type Value } from '../model/records.js';

export type Fields = Record<string, unknown>;

/** What is wrong with a request or one of its items, in words for whoever sent it. */
export class InvalidData extends Error {}

export function object(value: unknown, what: string): Fields {
  if (value == null) return {};
  if (!isObject(value)) throw new InvalidData(`${what} must be an object`);
  return value;
}

export function list(value: unknown, what: string): unknown[] {
  if (value == null) return [];
  if (!Array.isArray(value)) throw new InvalidData(`${what} must be an array`);
  return value;
}

export function text(value: unknown, what: string): string {
  if (value == null) return '';
  if (typeof value !== 'string') throw new InvalidData(`${what} must be a string`);
  return value;
}

/** Null when it is absent or all zeros, which OTLP takes to mean "none". */
export function optionalId(value: unknown, bytes: number, what: string): string | null {
  const hex = Buffer.isBuffer(value) ? value.toString('hex') : isEmptyList(value) ? '' : text(value, what);
  if (/^0*$/.test(hex)) return null;
  if (hex.length !== bytes * 2 || !/^[0-9a-f]+$/i.test(hex)) {
    throw new InvalidData(`${what} must be ${bytes} bytes (${bytes * 2} hex digits in JSON)`);
  }
  return hex.toLowerCase();
}

export function requiredId(value: unknown, bytes: number, what: string): string {
  const id = optionalId(value, bytes, what);
  if (id === null) throw new InvalidData(`${what} is missing or all zeros`);
  return id;
}

export function nanoseconds(value: unknown, what: string): string {
  if (value == null) return '0';
  const digits = typeof value === 'number' && Number.isInteger(value) ? BigInt(value).toString() : scalarText(value);
  if (!/^\d{1,20}$/.test(digits)) throw new InvalidData(`${what} must be a whole number of nanoseconds`);
  return digits;
}

/** Integers that a double cannot hold, NaN and the infinities stay text, so that nothing is rounded or lost. */
export function numeric(value: unknown, what: string): number | string {
  if (value == null) return 0;
  const written = scalarText(value);
  if (/^(NaN|-?Infinity)$/.test(written)) return written;
  const number = Number(written);
  if (written.trim() === '' || !Number.isFinite(number)) throw new InvalidData(`${what} must be a number`);
  return typeof value !== 'number' && /^-?\d+$/.test(written) && !Number.isSafeInteger(number) ? written : number;
}

/** Senders must use numbers, but several quote them, or write names such as `SPAN_KIND_SERVER`. */
export function enumerated<Name extends string>(value: unknown, names: readonly [Name, ...Name[]]): Name {
  if (typeof value === 'number') return names[value] ?? names[0];
  const written = typeof value === 'string' ? value.toLowerCase() : '';
  if (/^\d+$/.test(written)) return names[Number(written)] ?? names[0];
  return names.find((name) => written.endsWith(name)) ?? names[0];
}

export function attributes(value: unknown, depth = 0): Attributes {
  const read: Attributes = {};
  for (const item of list(value, 'attributes')) {
    const pair = object(item, 'an attribute');
    setField(read, text(pair.key, "an attribute's key"), anyValue(pair.value, depth));
  }
  return read;
}

export function anyValue(value: unknown, depth = 0): Value {
  if (depth > LIMITS.valueDepth) throw new InvalidData(`a value is nested more than ${LIMITS.valueDepth} levels deep`);
  const any = object(value, "an attribute's value");
  if (typeof any.stringValue === 'string' && any.stringValue !== '') return any.stringValue;
  if (has(any, 'stringValue')) return text(any.stringValue, 'stringValue');
  if (has(any, 'intValue')) return numeric(any.intValue, 'intValue');
  if (has(any, 'boolValue')) return any.boolValue === true || any.boolValue === 'true';
  if (has(any, 'doubleValue')) return numeric(any.doubleValue, 'doubleValue');
  if (has(any, 'arrayValue')) {
    return list(object(any.arrayValue, 'arrayValue').values, 'values').map((item) => anyValue(item, depth + 1));
  }
  if (has(any, 'kvlistValue')) return attributes(object(any.kvlistValue, 'kvlistValue').values, depth + 1);
  if (has(any, 'bytesValue')) {
    const bytes = any.bytesValue;
    return bytes instanceof Uint8Array ? Buffer.from(bytes).toString('base64') : text(bytes, 'bytesValue');
  }
  return null;
}

/** Decoded protobuf inherits a default for every field, so only an own property was really sent. */
export function has(fields: Fields, name: string): boolean {
  return Object.hasOwn(fields, name) && fields[name] != null;
}

/** protobufjs's default for absent bytes. */
function isEmptyList(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0;
}

function scalarText(value: unknown): string {
  if (typeof value === 'string' || typeof value === 'number') return String(value);
  // protobufjs decodes 64-bit integers to Long, whose methods no parsed JSON can have.
  if (!isObject(value) || typeof (value as Fields).toNumber !== 'function') return '';
  const { low, high, unsigned } = value as unknown as { low: number; high: number; unsigned: boolean };
  if (high === 0) return String(low >>> 0);
  return String((BigInt(unsigned ? high >>> 0 : high) << 32n) + BigInt(low >>> 0));
}
