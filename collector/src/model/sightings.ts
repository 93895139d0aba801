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

interface Decoded {
  message: Message | undefined;
  sightings: Sighting[];
}

// A growing conversation is derived again and again, while most of its observations stay the same.
const decodedBefore = new WeakMap<Observation, Decoded>();

function decode(observation: Observation): Decoded {
  let decoded = decodedBefore.get(observation);
  if (!decoded) {
    const method = textAttribute(observation, Attr.method) ?? '';
    const body = (name: string): unknown => parseJson(textAttribute(observation, name) ?? '');
    const payloads = observation.chunks.map(({ body, atMs }) => ({ payload: parseJson(body), atMs }));
    if (method === 'PushNotification') payloads.push({ payload: body(Attr.requestBody), atMs: observation.startMs });
    else if (!isCardFetch(method))
      payloads.push({ payload: body(Attr.responseBody), atMs: lastActivityMs(observation) });
    decoded = {
      message: isSend(method) ? decodeRequestMessage(body(Attr.requestBody)) : undefined,
      sightings: payloads.flatMap(({ payload, atMs }) => {
        const item = decodeItem(payload);
        return item ? [{ item, atMs }] : [];
      }),
    };
    decodedBefore.set(observation, decoded);
  }
  return decoded;
}

/** One side may have content capture off while the other has it on. */
function omissions(message: Message | undefined): number {
  return message ? message.parts.filter((part) => 'omitted' in part && part.omitted).length : Number.MAX_SAFE_INTEGER;
}

export function requestMessage({ client, server }: Call): Message | undefined {
  const [sent, received] = [client && decode(client).message, server && decode(server).message];
  return omissions(received) < omissions(sent) ? received : sent;
}

export function droppedChunks({ attributes, chunks }: Observation): number {
  const total = Math.max(asNumber(attributes[Attr.chunkCount]) ?? 0, (chunks.at(-1)?.index ?? -1) + 1);
  return Math.max(0, total - chunks.length);
}

/** The closest to where the news began comes first. */
export function sourcesOf(call: Call, clock: Clock): Source[] {
  return [call.execution, call.server, call.client].flatMap((observation) => {
    if (!observation) return [];
    const from = observation === call.execution ? 'execution' : 'wire';
    // What a reply held was known before the reply ended, whatever the clocks say.
    const latestMs = (from === 'wire' ? call.endMs : null) ?? Number.POSITIVE_INFINITY;
    const sightings = decode(observation).sightings.map(({ item, atMs }) => ({
      item,
      atMs: Math.max(call.startMs + TICK_MS, Math.min(clock(observation, atMs), latestMs)),
    }));
    return sightings.length > 0 ? [{ call, from, sightings, whole: droppedChunks(observation) === 0 }] : [];
  });
}
