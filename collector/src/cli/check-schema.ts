/** Reads a part of the configuration by its JSON Schema, so that the file, the API and editors agree. */

import { createRequire } from 'node:module';
import type { Static, TSchema } from 'typebox';
import type { Entry } from './configuration.js';

interface Shape {
  type?: string;
  title?: string;
  enum?: string[];
  const?: string;
  anyOf?: Shape[];
  items?: Shape;
  properties?: Record<string, Shape>;
  required?: string[];
  minimum?: number;
  maximum?: number;
  writeOnly?: boolean;
}

/** The checker is hundreds of files, which a collector without these sections should not wait for. */
function fits(shape: Shape, value: unknown): boolean {
  const { Check }: typeof import('typebox/value') = createRequire(import.meta.url)('typebox/value');
  return Check(shape, value);
}

export function readBySchema<Schema extends TSchema>(entry: Entry, schema: Schema): Static<Schema> {
  return read(entry, schema as Shape) as Static<Schema>;
}

function read(entry: Entry, shape: Shape): unknown {
  const variants = shape.anyOf?.filter((variant) => variant.properties) ?? [];
  if (variants.length > 0) {
    const types = variants.map((variant) => variant.properties?.type?.const as string);
    return read(entry, variants[types.indexOf(entry.get('type').oneOf(types, `one of ${types.join(', ')}`))] as Shape);
  }
  const { properties, items } = shape;
  if (properties) {
    const fields = entry.fields(Object.keys(properties)).filter(([, field]) => field.exists);
    const missing = shape.required?.find((key) => !entry.get(key).exists);
    if (missing) entry.get(missing).fail(`is missing. It must be ${expectedOf(properties[missing] as Shape)}`);
    return Object.fromEntries(fields.map(([key, field]) => [key, read(field, properties[key] as Shape)]));
  }
  if (items) {
    const values = entry.items().map((item) => read(item, items));
    return fits(shape, values) ? values : entry.fail('must not be empty');
  }
  if (shape.enum) return entry.oneOf(shape.enum, expectedOf(shape));
  const text = entry.text(expectedOf(shape));
  const value = [text === 'true' || (text === 'false' ? false : undefined), text.trim() && Number(text), text].find(
    (one) => one !== undefined && fits(shape, one),
  );
  return value ?? entry.fail(`must be ${expectedOf(shape)}${shape.writeOnly ? '' : `, not ${JSON.stringify(text)}`}`);
}

function expectedOf({ title, type, enum: choices, minimum, maximum }: Shape): string {
  if (title) return title;
  if (choices) return choices.length > 8 ? 'a known name' : `one of ${choices.join(', ')}`;
  const range = [minimum !== undefined && `from ${minimum}`, maximum !== undefined && `up to ${maximum}`].filter(
    Boolean,
  );
  const nouns: Record<string, string> = {
    boolean: 'true or false',
    integer: 'a whole number',
    number: 'a number',
    array: 'a list',
  };
  return [nouns[type ?? ''] ?? 'text', ...range].join(' ');
}
