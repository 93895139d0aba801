import { Attr } from '#sdk/wire/telemetry';
import { addTo, compareText, flatMap, keyOf, memoiseTexts, unique } from './collections.js';
import type { Instance } from './instances.js';
import { isRelay, type Observation, type Trace, textAttribute } from './observations.js';
import { innerSide, pairWithinTrace, type Sides, serverSpans } from './pairing.js';

/** Evidence that an address, a card name or an instance belongs to an agent. */
export interface Claim {
  alias: string;
  name: string;
  /** Set when `name` is only a fallback, which that instance's card may yet replace. */
  instanceId: string | null;
  cardName: string | null;
  /** The earliest call that showed it. Addresses are reused, so the claim in force at the time wins. */
  sinceMs: number;
}

export function claimKey({ alias, name, instanceId, cardName }: Claim): string {
  return keyOf(alias, name, instanceId, cardName);
}

/** Only what one trace proves, so that claims do not depend on which traces are read together. */
export function claimsOf(trace: Trace): Claim[] {
  const claims: Claim[] = [];
  const claim = (alias: string, name: string, { startMs }: Observation): void => {
    claims.push({ alias, name, instanceId: null, cardName: null, sinceMs: startMs });
  };
  const nameInstance = (span: Observation, name: string): void => claim(instanceAlias(namesakeOf(span)), name, span);
  for (const observation of trace.observations) {
    if (observation.attributes[Attr.agentSource] === 'card') nameInstance(observation, ownName(observation));
  }
  for (const sides of pairWithinTrace(trace)) {
    const { client } = sides;
    const server = namingSide(sides);
    if (!server) continue;
    const cardName = cardNameOf(sides) ?? null;
    const replacement = hasFallbackName(server) ? cardName : null;
    if (replacement) nameInstance(server, replacement);
    const name = replacement ?? ownName(server);
    for (const hop of sides.hops?.filter((other) => other !== server) ?? []) {
      if (!isRelay(hop)) nameInstance(hop, name);
      else if (ownName(hop) !== name) claim(relayAlias(hop, ownName(hop)), name, hop);
    }
    const instanceId = hasFallbackName(server) && !replacement ? namesakeOf(server) : null;
    const aliases = [...flatMap([client, ...serverSpans(sides)], locationAliases), cardName && cardAlias(cardName)];
    for (const alias of unique(aliases)) claims.push({ alias, name, instanceId, cardName, sinceMs: server.startMs });
  }
  return claims;
}

/** Gives each agent one name, whatever its callers knew it by. */
export class Names {
  readonly #claims = new Map<string, Claim[]>();

  constructor(claims: Claim[] = []) {
    for (const claim of claims) this.learn(claim);
  }

  /** Returns whether this was news. */
  learn(claim: Claim): boolean {
    const known = this.#find(claim);
    if (known && known.sinceMs <= claim.sinceMs) return false;
    if (known) known.sinceMs = claim.sinceMs;
    else addTo(this.#claims, claim.alias, { ...claim });
    return true;
  }

  knows(claim: Claim): boolean {
    return (this.#find(claim)?.sinceMs ?? Number.POSITIVE_INFINITY) <= claim.sinceMs;
  }

  #find({ alias, name, instanceId, cardName }: Claim): Claim | undefined {
    return this.#claims
      .get(alias)
      ?.find((other) => other.name === name && other.instanceId === instanceId && other.cardName === cardName);
  }

  /** All that an alias's answers depend on. With one claim, its time does not matter. */
  fingerprint(alias: string): string {
    const claims = this.#claims.get(alias) ?? [];
    const times = unique(claims.map((claim) => claim.name + claim.instanceId)).length > 1;
    return claims.map((claim) => claimKey(claim) + (times ? claim.sinceMs : '')).join();
  }

  /** The agent that emitted a span. `used` gains the aliases that the answer depends on. */
  emitter(observation: Observation, used?: Set<string>): string {
    const own = ownName(observation);
    const name = hasFallbackName(observation) ? (this.#ofInstance(namesakeOf(observation), used) ?? own) : own;
    if (!isRelay(observation)) return name;
    const behind = unique([name, own]).map((known) => onlyName(this.#read(relayAlias(observation, known), used)));
    return behind.find(Boolean) ?? name;
  }

  callee(sides: Sides, used?: Set<string>): string {
    const cardName = cardNameOf(sides);
    const own = namingSide(sides) ?? sides.execution;
    if (own) {
      const name = this.emitter(own, used);
      const isSettled = !hasFallbackName(own) || (isRelay(own) && name !== ownName(own));
      return isSettled ? name : (cardName ?? name);
    }

    const client = sides.client as Observation;
    for (const alias of locationAliases(client)) {
      const claim = inForce(fitting(this.#read(alias, used), cardName), client.startMs);
      if (claim) return (claim.instanceId && this.#ofInstance(claim.instanceId, used)) || claim.name;
    }
    if (cardName) return onlyName(this.#read(cardAlias(cardName), used)) ?? cardName;
    return addressOf(client) ?? 'unknown agent';
  }

  /** The agents that an instance has served or is ready to serve or, if there are none, the one that it calls as. */
  agentsOf({ instanceId, service, served, hosted }: Instance): string[] {
    const resolve = (name: string): string => (name === service ? this.#ofInstance(instanceId) : undefined) ?? name;
    const own = [...served, ...hosted];
    return unique((own.length > 0 ? own : [service]).map(resolve));
  }

  instancesByAgent(instances: Iterable<Instance>): Map<string, Instance[]> {
    const byAgent = new Map<string, Instance[]>();
    for (const instance of instances) for (const name of this.agentsOf(instance)) addTo(byAgent, name, instance);
    return byAgent;
  }

  #ofInstance(instanceId: string, used?: Set<string>): string | undefined {
    return onlyName(this.#read(instanceAlias(instanceId), used));
  }

  #read(alias: string, used: Set<string> | undefined): Claim[] {
    used?.add(alias);
    return this.#claims.get(alias) ?? [];
  }
}

/** An agent that is known under another card is not the one that was called, though it once had the address. */
function fitting(claims: Claim[], cardName: string | undefined): Claim[] {
  if (!cardName) return claims;
  const matching = claims.filter((claim) => claim.cardName === cardName);
  if (matching.length > 0) return matching;
  const others = new Set(claims.filter((claim) => claim.cardName).map((claim) => claim.name));
  return claims.filter((claim) => !others.has(claim.name));
}

function inForce(claims: Claim[], atMs: number): Claim | undefined {
  const ordered = claims.toSorted((a, b) => a.sinceMs - b.sinceMs || compareText(claimKey(a), claimKey(b)));
  return ordered.findLast((claim) => claim.sinceMs <= atMs) ?? ordered[0];
}

function onlyName(claims: Claim[]): string | undefined {
  const names = unique(claims.map((claim) => claim.name));
  return names.length === 1 ? names[0] : undefined;
}

/** The agent's own server span, unless a proxy has a better name for it. */
function namingSide(sides: Sides): Observation | undefined {
  if (!sides.hops) return sides.server;
  const candidates = [innerSide(sides), ...serverSpans(sides).toReversed()].filter((span) => span !== undefined);
  return candidates.find((span) => !hasFallbackName(span)) ?? candidates[0];
}

/** What a card's name is claimed for. A relay is no instance of an agent, and a gateway has many targets. */
function namesakeOf(span: Observation): string {
  return isRelay(span) ? keyOf(span.instanceId, textAttribute(span, Attr.proxyTarget)) : span.instanceId;
}

function ownName(observation: Observation): string {
  return textAttribute(observation, Attr.agent) ?? observation.service;
}

export function hasFallbackName(observation: Observation): boolean {
  const source = observation.attributes[Attr.agentSource];
  return source === undefined ? !textAttribute(observation, Attr.agent) : source === 'fallback';
}

/** An inferred link makes no claims, so its client's card would rename the agent on this one call alone. */
function cardNameOf({ client, server, inferred }: Sides): string | undefined {
  return textAttribute(server, Attr.cardName) ?? textAttribute(inferred ? undefined : client, Attr.cardName);
}

const instanceAlias = (instanceId: string): string => `instance:${instanceId}`;
/** For the agent that a relay knows by `name`. */
const relayAlias = (relay: Observation, name: string): string => `relay:${keyOf(relay.instanceId, name)}`;
const cardAlias = (cardName: string): string => `card:${cardName}`;

export function addressOf(side: Observation): string | undefined {
  const host = textAttribute(side, Attr.serverAddress);
  const port = side.attributes[Attr.serverPort];
  if (!host || (typeof port !== 'number' && typeof port !== 'string')) return host;
  return `${host.includes(':') && !host.startsWith('[') ? `[${host}]` : host}:${port}`;
}

const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])(?=:|$)/;
const OPERATION_PATH = /\/(v1\/)?(message:|tasks(\/|$)|extendedAgentCard$|card$|\.well-known\/)/;

const mountOf = memoiseTexts((url) => {
  const path = URL.parse(url)?.pathname ?? '';
  return path.slice(0, OPERATION_PATH.exec(path)?.index).replace(/\/$/, '');
});

const aliasesAt = memoiseTexts((given) => {
  const address = given.toLowerCase().replace(LOOPBACK, 'localhost');
  return { endpoint: `endpoint:${address}`, address: `address:${address}` };
});

/** Most exact first: several agents may share a host and port. */
function locationAliases(side: Observation | undefined): string[] {
  const address = side && addressOf(side);
  if (!address) return [];
  // A webhook's path often holds an id, which would make a new alias of every push.
  const isPush = textAttribute(side, Attr.method) === 'PushNotification';
  const aliases = aliasesAt(address);
  if (isPush) return [aliases.address];
  return [aliases.endpoint + mountOf(textAttribute(side, Attr.url) ?? ''), aliases.address];
}
