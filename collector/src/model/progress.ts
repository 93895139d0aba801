/** When a callee last had something new to say. Polls and keep-alives repeat what is known, and are no progress. */

import type { Item, Message } from '#sdk/wire/model';
import type { Call } from './calls.js';
import type { Clock } from './clocks.js';
import { flatMap, isSameJson } from './collections.js';
import { type Sighting, sourcesOf } from './sightings.js';

/** `calls` are a send and its follow-ups. The times are the conversation's, oldest first. */
export function progressTimes(calls: Call[], clock: Clock): number[] {
  const sources = calls.map((call) => sourcesOf(call, clock)[0]).filter((source) => source !== undefined);
  // An executor that is still running shows all that the others can.
  const complete = sources[0]?.from === 'execution' && calls[0]?.execution?.endMs === null;
  const sightings = flatMap(complete ? sources.slice(0, 1) : sources, (source) => source.sightings);
  const lastSaid = new Map<string, unknown>();
  const isNews = ({ item }: Sighting): boolean => {
    if (item.kind === 'artifact' && item.append) return addsContent(item);
    const changed = contentsOf(item).filter(([topic, content]) => !isSameJson(lastSaid.get(topic), content));
    for (const [topic, content] of changed) lastSaid.set(topic, content);
    return changed.length > 0;
  };
  return sightings
    .sort((a, b) => a.atMs - b.atMs)
    .filter(isNews)
    .map(({ atMs }) => atMs);
}

type Content = [topic: string, content: unknown];

function contentsOf(item: Item): Content[] {
  if (item.kind === 'message') return [['message', wordsOf(item.message)]];
  if (item.kind === 'artifact') return [[`artifact ${item.artifact.artifactId}`, item.artifact.parts]];
  const { state, message } = item.status;
  const contents: Content[] = [['state', state]];
  if (message) contents.push(['message', wordsOf(message)]);
  for (const { artifactId, parts } of item.kind === 'task' ? item.artifacts : []) {
    contents.push([`artifact ${artifactId}`, parts]);
  }
  return contents;
}

/** Where the words were left out, a new message may hold new ones. */
function wordsOf({ parts, messageId }: Message): unknown {
  return [parts, parts.some((part) => 'omitted' in part && part.omitted) && messageId];
}

function addsContent({ artifact }: Item & { kind: 'artifact' }): boolean {
  return artifact.parts.some((part) => part.kind !== 'text' || part.text !== '' || part.omitted);
}
