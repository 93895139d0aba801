import type { Omission, Part } from '#sdk/wire/model';
import { parseJson } from '#sdk/wire/payload';
import { Mark } from '#sdk/wire/telemetry';
import { isObject } from './records.js';

const TEXT_KEYS = /^(prompt|question|query|input|message|text|content|answer|reply|response|result|output|error)$/i;

/** A captured route's body has no known shape, so its likely question or answer becomes text and the rest data. */
export function partsOfRootBody(body: string | undefined): Part[] {
  if (body === undefined) return [];
  const value = parseJson(body) ?? body;
  if (typeof value === 'string') return [{ kind: 'text', text: value }];
  if (!isObject(value)) return [{ kind: 'data', data: value }];

  const mark = value[Mark.omitted];
  const marked: { omitted?: Omission } = mark === 'cut' || mark === 'hidden' ? { omitted: mark } : {};
  const entries = Object.entries(value).filter(([key]) => key !== Mark.omitted && key !== Mark.size);
  const isText = ([key, field]: [string, unknown]): boolean => TEXT_KEYS.test(key) && typeof field === 'string';
  const parts = entries.filter(isText).map(([, text]): Part => ({ kind: 'text', text: text as string, ...marked }));
  const rest = entries.filter((entry) => !isText(entry));
  if (rest.length > 0) parts.push({ kind: 'data', data: Object.fromEntries(rest), ...marked });
  return parts.length === 0 && marked.omitted ? [{ kind: 'text', text: '', ...marked }] : parts;
}
