/** Where a recorded body holds less than was sent. */

import { REDACTED } from '#sdk/record/redact';
import { isObject, parseJson } from '#sdk/wire/json';
import { Mark } from '#sdk/wire/telemetry';

/** Each as a phrase, such as `message.parts[0] was cut`. */
export function lossesIn(value: unknown, path = ''): string[] {
  const where = path.replace(/^\.(params\.|result\.)?/, '') || 'the body';
  if (typeof value === 'string') return value.includes(REDACTED) ? [`${where} has a secret redacted`] : [];
  if (Array.isArray(value)) return value.flatMap((item, index) => lossesIn(item, `${path}[${index}]`));
  if (!isObject(value)) return [];
  const inside = Object.entries(value).flatMap(([key, field]) => lossesIn(field, `${path}.${key}`));
  const omitted = value[Mark.omitted];
  if (omitted) return [`${where} was ${omitted === 'hidden' ? 'hidden' : 'cut'}`, ...inside];
  return value[Mark.size] ? [`${where} is a file whose bytes were not recorded`, ...inside] : inside;
}

export function withoutMarks(value: unknown): unknown {
  return mapJson(value, (field, key) => (key === Mark.omitted || key === Mark.size ? undefined : field));
}

/** A copy, with each value replaced from the inside out. Undefined removes a field. */
export function mapJson(value: unknown, replace: (value: unknown, key: string) => unknown): unknown {
  return value === undefined ? undefined : JSON.parse(JSON.stringify(value), (key, field) => replace(field, key));
}

/** Parsed JSON, or else the text. */
export function parseBody(text: string | null): unknown {
  return text === null ? undefined : (parseJson(text) ?? text);
}
