/** Checks a card against the protocol version that it is written in. */

import type { Card } from '#sdk/wire/card';
import { field, isObject, type JsonObject, listField, stringField } from '#sdk/wire/json';
import type { Dialect } from '#sdk/wire/model';
import { Mark } from '#sdk/wire/telemetry';
import { unique } from '../../model/collections.js';

export interface FieldFaults {
  /** Required, and absent or of the wrong type. */
  missing: string[];
  /** Required too, but protobuf's JSON leaves out an empty one, and most clients do without. */
  omitted: string[];
}

type Shape = Record<string, 'text' | 'object' | 'list'>;

const MODES: Shape = { defaultInputModes: 'list', defaultOutputModes: 'list' };
const COMMON: Shape = { version: 'text', capabilities: 'object', skills: 'list' };
const SKILL: Shape = { id: 'text', name: 'text', description: 'text', tags: 'list' };

const SHAPES: Record<Dialect, { card: Shape; lists: Record<string, Shape> }> = {
  '0.1': { card: { url: 'text', ...COMMON }, lists: { skills: { id: 'text', name: 'text' } } },
  // 0.2 shares this dialect, and did not always have `protocolVersion`.
  '0.3': {
    card: { url: 'text', description: 'text', ...COMMON, ...MODES },
    lists: { skills: SKILL, additionalInterfaces: { url: 'text', transport: 'text' } },
  },
  '1.0': {
    card: { supportedInterfaces: 'list', description: 'text', ...COMMON, ...MODES },
    lists: { skills: SKILL, supportedInterfaces: { url: 'text', protocolBinding: 'text', protocolVersion: 'text' } },
  },
};

const FITS = { text: (value: unknown) => typeof value === 'string', object: isObject, list: Array.isArray };

export function checkFields(json: JsonObject, { dialect }: Card): FieldFaults {
  // What was cut for size may well have been there.
  if (Mark.omitted in json) return { missing: [], omitted: [] };
  const { card, lists } = SHAPES[dialect];
  const faults = [
    ...check(json, card, ''),
    ...Object.entries(lists).flatMap(([name, shape]) =>
      listField(json, name).flatMap((entry) => check(entry, shape, `${name}[].`)),
    ),
  ];
  const paths = (omitted: boolean) => unique(faults.map((fault) => (fault.omitted === omitted ? fault.path : null)));
  return { missing: paths(false), omitted: paths(true) };

  function check(holder: unknown, shape: Shape, prefix: string): { path: string; omitted: boolean }[] {
    return Object.entries(shape).flatMap(([name, type]) => {
      const value = field(holder, name);
      if (FITS[type](value) && !(name === 'url' && value === '')) return [];
      const mayBeEmpty = type === 'list' || (dialect === '1.0' && name !== 'url');
      return { path: prefix + name, omitted: value === undefined && mayBeEmpty };
    });
  }
}

/** As the card states it, where it does. */
export function protocolVersionOf(json: JsonObject, { dialect }: Card): string {
  return (dialect === '0.3' ? stringField(json, 'protocolVersion') : undefined) ?? dialect;
}
