/** What a call's bodies and chunks showed, decoded. */

import { type Item, isCardFetch, isSend, type Message } from '#sdk/wire/model';
import { decodeItem, decodeRequestMessage, parseJson } from '#sdk/wire/payload';
import { Attr } from '#sdk/wire/telemetry';
import type { Call } from './calls.js';
import { type Clock, TICK_MS } from './clocks.js';
import { lastActivityMs, type Observation, textAttribute } from './observations.js';
import { asNumber } from './records.js';

export interface Sighting {
  item: Item;
  atMs: number;
}

/** The items that one vantage point saw, in order. */
export interface Source {
  call: Call;
  from: 'execution' | 'wire';
  sightings: Sighting[];
  /** Whether no chunk is missing. */
  whole: boolean;
}

function messageOf(side: Observation | undefined): Message | undefined {
  if (side && side.message === undefined) {
    const body = isSend(textAttribute(side, Attr.method) ?? '') ? textAttribute(side, Attr.requestBody) : undefined;
    side.message = decodeRequestMessage(parseJson(body ?? '')) ?? null;
  }
  return side?.message ?? undefined;
}

const isPush = (side: Observation): boolean => side.attributes[Attr.method] === 'PushNotification';

/** The body that may hold an item. */
function bodyOf(side: Observation): string {
  if (isCardFetch(textAttribute(side, Attr.method) ?? '')) return '';
  return textAttribute(side, isPush(side) ? Attr.requestBody : Attr.responseBody) ?? '';
}

/** Most of what one vantage point saw is the very text that `twin` saw, and is decoded only once. */
function itemsOf(side: Observation, twin: Observation | undefined): (Item | undefined)[] {
  if (side.items) return side.items;
  const decode = (text: string): Item | undefined => (text === '' ? undefined : decodeItem(parseJson(text)));
  const items = side.chunks.map(({ body }, at) => (twin?.chunks[at]?.body === body ? twin.items?.[at] : decode(body)));
  const body = bodyOf(side);
  items.push(twin && bodyOf(twin) === body ? twin.items?.at(-1) : decode(body));
  side.items = items;
  return items;
}

/** One side may have content capture off while the other has it on. */
function omissions(message: Message | undefined): number {
  return message ? message.parts.filter((part) => 'omitted' in part && part.omitted).length : Number.MAX_SAFE_INTEGER;
}

export function requestMessage({ client, server }: Call): Message | undefined {
  const sent = messageOf(client);
  if (omissions(sent) === 0) return sent;
  const received = messageOf(server);
  return omissions(received) < omissions(sent) ? received : sent;
}

export function droppedChunks({ attributes, chunks }: Observation): number {
  const total = Math.max(asNumber(attributes[Attr.chunkCount]) ?? 0, (chunks.at(-1)?.index ?? -1) + 1);
  return Math.max(0, total - chunks.length);
}

/** The closest to where the news began comes first. They are kept on the call, so never change them. */
export function sourcesOf(call: Call, clock: Clock): readonly Source[] {
  if (call.sources) return call.sources;
  const sources: Source[] = [];
  let twin: Observation | undefined;
  for (const side of [call.execution, call.server, call.client]) {
    if (!side) continue;
    const from = side === call.execution ? 'execution' : 'wire';
    // What a reply held was known before the reply ended, whatever the clocks say.
    const latestMs = (from === 'wire' ? call.endMs : null) ?? Number.POSITIVE_INFINITY;
    const items = itemsOf(side, twin);
    const sightings: Sighting[] = [];
    for (let at = 0; at < items.length; at++) {
      const item = items[at];
      if (!item) continue;
      const seenMs = side.chunks[at]?.atMs ?? (isPush(side) ? side.startMs : lastActivityMs(side));
      sightings.push({ item, atMs: Math.max(call.startMs + TICK_MS, Math.min(clock(side, seenMs), latestMs)) });
    }
    if (sightings.length > 0) sources.push({ call, from, sightings, whole: droppedChunks(side) === 0 });
    twin = side;
  }
  call.sources = sources;
  return sources;
}
