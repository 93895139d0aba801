import type { Part } from '../api/schemas/conversations.js';
import { formatBytes } from './quantities.js';

/** A message as plain text, with what was left out of it in brackets. */
export function textOfParts(parts: Part[]): string {
  return parts.map(textOfPart).join('\n');
}

function textOfPart(part: Part): string {
  if (part.kind === 'file') {
    const size = part.sizeBytes === undefined ? undefined : formatBytes(part.sizeBytes);
    return `[${['file', part.name, part.mediaType, size, part.url].filter(Boolean).join(' ')}]`;
  }
  if (part.omitted === 'hidden') return '[content hidden]';
  const text = part.kind === 'text' ? part.text : (JSON.stringify(part.data) ?? '');
  return part.omitted === 'cut' ? `${text} [cut]` : text;
}
