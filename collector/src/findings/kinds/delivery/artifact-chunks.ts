/** Replays the artifact events of one stream, and keeps what went wrong on the way. */

import type { Artifact, Item } from '#sdk/wire/model';
import { isPassage, wholeText } from './passages.js';

export interface Assembly {
  id: string;
  /** The text of each chunk since it was last replaced. Undefined once some of it could not be read. */
  chunks: string[] | undefined;
  /** The texts that replacements threw away, and the last replacement. */
  versions: string[];
  /** Its first event was an append. */
  orphan: boolean;
  events: number;
  closed: boolean;
  appendedAfterClose: boolean;
}

export function assemble(items: Item[]): Assembly[] {
  const assemblies = new Map<string, Assembly>();
  const update = ({ artifactId: id, parts }: Artifact, append: boolean): Assembly => {
    let assembly = assemblies.get(id);
    if (!assembly) {
      assembly = { id, chunks: [], versions: [], orphan: append, events: 0, closed: false, appendedAfterClose: false };
      assemblies.set(id, assembly);
    }
    const text = wholeText(parts);
    if (!append) {
      assembly.chunks = [];
      assembly.closed = false;
    }
    if (text === undefined) assembly.chunks = undefined;
    else if (text !== '') assembly.chunks?.push(text);
    // Hidden text may have been an empty closing chunk.
    const hasContent = parts.some((part) => part.kind !== 'text' || part.text !== '');
    assembly.appendedAfterClose ||= assembly.closed && hasContent;
    return assembly;
  };
  for (const item of items) {
    if (item.kind === 'task') for (const artifact of item.artifacts) update(artifact, false);
    if (item.kind !== 'artifact') continue;
    const assembly = update(item.artifact, item.append);
    assembly.events++;
    assembly.closed ||= item.lastChunk;
    if (!item.append) assembly.versions.push(assembly.chunks?.join('') ?? '');
  }
  return [...assemblies.values()];
}

/** Whether a chunk that was appended held all the text before it. `isOver` says that no more will come. */
export function repeatsItself({ chunks = [] }: Assembly, isOver: boolean, leastChars: number): boolean {
  let length = 0;
  let isCumulative = true;
  return chunks.some((chunk, index) => {
    const previous = chunks[index - 1] ?? '';
    isCumulative &&= chunk.length > previous.length && chunk.startsWith(previous);
    const before = length;
    length += chunk.length;
    if (isCumulative && isPassage(previous, leastChars)) return true;
    // Equal lines in a longer run are a log, and no copy.
    const mayBeCopy = chunk.length > before || (chunk.length === before && isOver && index === chunks.length - 1);
    if (!mayBeCopy || before < leastChars) return false;
    const soFar = chunks.slice(0, index).join('');
    return chunk.startsWith(soFar) && isPassage(soFar, leastChars);
  });
}

const LEAST_FRAGMENTS = 3;

/** Pieces of one text that were each sent as a replacement. Drafts and progress lines have no space at their edges. */
export function overwritesItself({ versions, events }: Assembly): boolean {
  if (versions.length < LEAST_FRAGMENTS || versions.length < events) return false;
  const joins = versions.slice(1).map((text, index) => [versions[index] as string, text] as const);
  const isSeam = ([before, after]: readonly [string, string]): boolean =>
    before !== '' && (before.endsWith(' ') || after.startsWith(' ')) && !after.startsWith(before.trim());
  const [first = '', last = ''] = [versions[0], versions.at(-1)];
  return joins.every(isSeam) && !last.includes(first.trim());
}

/** One answer in pieces that each got a new id, which their `append` shows was not meant. */
export function scattered(assemblies: Assembly[]): Assembly[] {
  const strays = assemblies.filter(({ orphan, events, closed }) => orphan && events === 1 && !closed);
  return strays.length > 1 ? strays : [];
}
