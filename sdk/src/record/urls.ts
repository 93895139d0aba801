import { BoundedMap } from './bounded-map.js';

export interface Url {
  href: string;
  origin: string;
  /** Without the brackets of an IPv6 address. */
  hostname: string;
  port: number;
}

const MAX_REMEMBERED_CHARS = 512;
const known = new BoundedMap<string, Url>(256);

/** Undefined for what is not an absolute URL. A call asks several times, and most calls are to the same few. */
export function readUrl(text: string): Url | undefined {
  const remembered = known.get(text);
  if (remembered || !URL.canParse(text)) return remembered;
  const { href, origin, hostname, port, protocol } = new URL(text);
  const url = {
    href,
    origin,
    hostname: hostname.replace(/^\[|\]$/g, ''),
    port: Number(port) || (protocol === 'https:' ? 443 : 80),
  };
  if (text.length <= MAX_REMEMBERED_CHARS) known.set(text, url);
  return url;
}

export function originOf(text: string): string {
  return (readUrl(text) ?? new URL(text)).origin;
}
