/** When a callee last had something new to say. Polls and keep-alives repeat what is known, and are no progress. */

import type { Item, Message } from '#sdk/wire/model';
import type { Call } from './calls.js';
import type { Clock } from './clocks.js';
import { type Sighting, sourcesOf } from './sightings.js';

/** `calls` are a send and its follow-ups. The times are the conversation's, oldest first. */
export function progressTimes(calls: Call[], clock: Clock): number[] {
  const sources = calls.flatMap((call) => sourcesOf(call, clock).slice(0, 1));
  // An executor that is still running shows all that the others can.
  const complete = sources[0]?.from === 'execution' && calls[0]?.execution?.endMs === null;
  const sightings = (complete ? sources.slice(0, 1) : sources).flatMap((source) => source.sightings);
  const lastSaid = new Map<string, string>();
  const isNews = ({ item }: Sighting): boolean => {
    const changed = contentsOf(item).filter(([topic, content]) => lastSaid.get(topic) !== content);
    for (const [topic, content] of changed) lastSaid.set(topic, content);
    return changed.length > 0 || (item.kind === 'artifact' && item.append && addsContent(item));
  };
  return sightings
    .sort((a, b) => a.atMs - b.atMs)
    .filter(isNews)
    .map(({ atMs }) => atMs);
}

function contentsOf(item: Item): [topic: string, content: string][] {
  if (item.kind === 'message') return [['message', wordsOf(item.message)]];
  if (item.kind === 'artifact')
    return item.append ? [] : [[`artifact ${item.artifact.artifactId}`, JSON.stringify(item.artifact.parts)]];
  const { state, message } = item.status;
  const contents: [string, string][] = [['state', state]];
  if (message) contents.push(['message', wordsOf(message)]);
  for (const { artifactId, parts } of item.kind === 'task' ? item.artifacts : []) {
    contents.push([`artifact ${artifactId}`, JSON.stringify(parts)]);
  }
  return contents;
}

/** Where the words were left out, a new message may hold new ones. */
function wordsOf({ parts, messageId }: Message): string {
  return JSON.stringify([parts, parts.some((part) => 'omitted' in part && part.omitted) && messageId]);
}

function addsContent({ artifact }: Item & { kind: 'artifact' }): boolean {
  return artifact.parts.some((part) => part.kind !== 'text' || part.text !== '' || part.omitted);
}
