import type { RawCall } from '../api/types';

type Request = Pick<RawCall['views'][number], 'httpMethod' | 'url' | 'request'>;

/** Curl writes these itself, and the trace context would file the new call under the old one. */
const LEFT_OUT =
  /^(host|connection|content-length|content-encoding|accept-encoding|transfer-encoding|traceparent|tracestate)$/i;
/** This also keeps out a leading `@`, with which curl would read a file. */
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const CONTROL = /\p{Cc}/u;

/** A command that sends the request again; null if it was not sent over HTTP. */
export function curlOf({ httpMethod, url, request }: Request): string | null {
  if (!httpMethod || !/^[A-Z]+$/.test(httpMethod) || !url || !/^https?:\/\//i.test(url)) return null;
  const headers = Object.entries(request.headers)
    .filter(([name]) => HEADER_NAME.test(name) && !LEFT_OUT.test(name))
    .map(([name, value]) => `--header ${quote(`${name}: ${value.replace(/[\r\n]/g, ' ')}`)}`);
  const body = request.body ? [`--data-raw ${quote(request.body)}`] : [];
  return [`curl --globoff --no-buffer --request ${httpMethod} ${quote(url)}`, ...headers, ...body].join(' \\\n  ');
}

/** A terminal acts on pasted control characters even inside quotes, so those are spelt out. */
export function quote(text: string): string {
  if (!CONTROL.test(text)) return `'${text.replaceAll("'", `'\\''`)}'`;
  const spelt = (character: string) =>
    [...new TextEncoder().encode(character)].map((byte) => `\\x${byte.toString(16).padStart(2, '0')}`).join('');
  return `$'${text.replace(/[\p{Cc}'\\!]/gu, spelt)}'`;
}
