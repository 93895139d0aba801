/** Copies of calls without what was said in them, for what stays in memory for as long as they are open. */

import { Attr } from '#sdk/wire/telemetry';
import { type Call, isCall, type Root } from './calls.js';
import { isRelay, isStock, type Observation } from './observations.js';

const NOTHING: never[] = [];

/** Gives one copy of each exchange, with its ids, names, times and sides, and copies of those above it. */
export function hollower(): <Exchange extends Call | Root>(exchange: Exchange) => Exchange {
  const copies = new Map<Call | Root | null, Call | Root>();
  return <Exchange extends Call | Root>(exchange: Exchange) => {
    const chain: (Call | Root)[] = [];
    for (let link: Call | Root | null = exchange; link && !copies.has(link); link = isCall(link) ? link.parent : null)
      chain.push(link);
    for (const link of chain.reverse()) {
      const copy = isCall(link)
        ? hollowCall(link, copies.get(link.parent) ?? null)
        : { ...link, observation: hollowSpan(link.observation) };
      copies.set(link, copy);
    }
    return copies.get(exchange) as Exchange;
  };
}

function hollowCall(call: Call, parent: Call['parent']): Call {
  const { client, server, hops } = call;
  return {
    ...call,
    parent,
    client: client && hollowSpan(client),
    server: server && hollowSpan(server),
    hops: hops?.map(hollowSpan),
    execution: undefined,
    retryOf: null,
    sources: undefined,
  };
}

function hollowSpan(span: Observation): Observation {
  // What tells a proxy's side from the others.
  const attributes: Observation['attributes'] = isRelay(span)
    ? { [Attr.proxy]: true, ...(!isStock(span) && { [Attr.kind]: 'call' }) }
    : {};
  return { ...span, attributes, chunks: NOTHING, exception: null, message: undefined, items: undefined };
}
