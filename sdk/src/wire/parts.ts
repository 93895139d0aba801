import { field, isObject, type JsonObject, objectField, stringField } from './json.js';
import type { Omission, Part } from './model.js';
import { Mark } from './telemetry.js';

/**
 * 0.3 REST writes a data part as `{data:{data}}`, which is also how 1.0 writes data whose only key is `data`.
 * `plain` says that something around the part has ruled 0.3 REST out.
 */
export type DataForm = 'plain' | 'maybe-wrapped';

export function decodeParts(values: unknown[], form: DataForm): Part[] {
  const parts: Part[] = [];
  for (const value of values) {
    const part = isObject(value) && decodePart(value, form);
    if (part) parts.push(part);
  }
  return parts;
}

function decodePart(part: JsonObject, form: DataForm): Part | undefined {
  const mark = part[Mark.omitted];
  const omitted: Omission | undefined = mark === 'cut' || mark === 'hidden' ? mark : undefined;
  const tag = part.kind ?? part.type;

  if (typeof part.text === 'string' && tag !== 'data' && tag !== 'file') {
    return omitted ? { kind: 'text', text: part.text, omitted } : { kind: 'text', text: part.text };
  }
  const isFile = isObject(part.file) || typeof part.raw === 'string' || typeof part.url === 'string';
  if (isFile && tag !== 'data') return decodeFile(part);
  if (part.data === undefined) return undefined;
  const wrapped = form === 'maybe-wrapped' && tag === undefined && !stringField(part, 'mediaType');
  return { kind: 'data', data: wrapped ? unwrapData(part.data) : part.data, ...(omitted && { omitted }) };
}

function unwrapData(data: unknown): unknown {
  return isObject(data) && isObject(data.data) && Object.keys(data).length === 1 ? data.data : data;
}

function decodeFile(part: JsonObject): Part {
  const file = objectField(part, 'file') ?? part;
  const bytes = file.raw ?? file.bytes ?? field(file, 'fileWithBytes');
  const url = stringField(file, 'url') ?? stringField(file, 'uri') ?? stringField(file, 'fileWithUri');
  const recordedSize = part[Mark.size];
  const sentSize = typeof bytes === 'string' && url === undefined ? base64Size(bytes) : undefined;
  return {
    kind: 'file',
    name: stringField(file, 'filename') ?? stringField(file, 'name'),
    mediaType: stringField(file, 'mediaType') ?? stringField(file, 'mimeType'),
    sizeBytes: typeof recordedSize === 'number' && recordedSize >= 0 ? recordedSize : sentSize,
    url,
  };
}

/** How many bytes the base64 text stands for. */
export function base64Size(text: string): number {
  const padding = text.endsWith('==') ? 2 : text.endsWith('=') ? 1 : 0;
  return Math.floor(((text.length - padding) * 3) / 4);
}
