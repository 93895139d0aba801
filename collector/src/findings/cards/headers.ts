import { isObject, type JsonObject, parseJson } from '#sdk/wire/json';
import { Attr } from '#sdk/wire/telemetry';
import type { Call } from '../../model/calls.js';
import { type Observation, textAttribute } from '../../model/observations.js';

const parsed = new WeakMap<Observation, JsonObject | undefined>();

/** Undefined when they were not recorded, which is not the same as having none. */
export function requestHeaders(side: Observation | undefined): JsonObject | undefined {
  if (side && !parsed.has(side)) parsed.set(side, readHeaders(side, Attr.requestHeaders));
  return side && parsed.get(side);
}

export function headerOf(side: Observation | undefined, name: string): string | undefined {
  return textOf(requestHeaders(side), name);
}

/** As the caller got it, where that was seen. */
export function replyHeader({ client, server }: Call, name: string): string | undefined {
  return textOf(readHeaders(client, Attr.responseHeaders) ?? readHeaders(server, Attr.responseHeaders), name);
}

const HTTP_LIBRARY = /^(node|undici|axios|bun|deno|python|aiohttp|go-http-client|java|okhttp|reqwest|grpc)|a2a/i;
const CRAWLER = /bot\b|crawl|spider|scan|probe|monitor|health/i;

/** Whether an unobserved caller is a crawler, a browser or a person with curl, going by its `User-Agent`. */
export function isPasserBy({ caller, server }: Call): boolean {
  const userAgent = caller === null ? (headerOf(server, 'user-agent') ?? stockUserAgent(server)) : undefined;
  return userAgent !== undefined && (CRAWLER.test(userAgent) || !HTTP_LIBRARY.test(userAgent));
}

function stockUserAgent(side: Observation | undefined): string | undefined {
  return textAttribute(side, 'user_agent.original') ?? textAttribute(side, 'http.user_agent');
}

function readHeaders(side: Observation | undefined, attribute: string): JsonObject | undefined {
  const text = textAttribute(side, attribute);
  const headers = text && parseJson(text);
  return isObject(headers) ? headers : undefined;
}

function textOf(headers: JsonObject | undefined, name: string): string | undefined {
  const value = headers?.[name];
  return typeof value === 'string' ? value : undefined;
}
