/** Names are in lower case, as node:http and `Headers` give them. */
export type HeaderMap = Readonly<Record<string, string | number | readonly string[] | undefined>>;

export interface RequestHead {
  method: string;
  /** Absolute, or a path with its query. */
  url: string;
  headers: HeaderMap;
}

export function header(headers: HeaderMap | undefined, name: string): string | undefined {
  const value = headers?.[name];
  return value === undefined ? undefined : String(value);
}

/** The content type without its parameters; empty when there is none. */
export function mediaType(headers: HeaderMap | undefined): string {
  return (header(headers, 'content-type')?.split(';', 1)[0] ?? '').trim().toLowerCase();
}

export function isEventStream(headers: HeaderMap | undefined): boolean {
  return mediaType(headers) === 'text/event-stream';
}

/** Whether a request or reply carries a header that only A2A uses. */
export function hasA2AHeader(headers: HeaderMap | undefined): boolean {
  const names = ['a2a-version', 'a2a-extensions', 'x-a2a-extensions', 'x-a2a-notification-token'];
  return names.some((name) => headers?.[name] !== undefined) || mediaType(headers) === 'application/a2a+json';
}

/** The path has no trailing slash, so the root is the empty string. */
export function splitUrl(url: string): { path: string; query: string } {
  const target = (url.split('#', 1)[0] ?? '').replace(/^[a-z][a-z0-9+.-]{0,15}:\/\/[^/?]*/i, '');
  const queryAt = target.indexOf('?');
  const path = queryAt < 0 ? target : target.slice(0, queryAt);
  return { path: path.endsWith('/') ? path.slice(0, -1) : path, query: queryAt < 0 ? '' : target.slice(queryAt + 1) };
}
