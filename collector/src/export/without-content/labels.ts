import { hash, randomUUID } from 'node:crypto';

export const LEFT_OUT = '[words left out]';

const WORD = /^[\w.:/@{}*<>[\]-]{1,200}$/;
/** Names of two words that conventions make: an operation, and a route, a model, a tool or an agent. */
const OPERATION = /^([A-Z]{3,7}|chat|text_completion|generate_content|embeddings|execute_tool|(invoke|create)_agent)$/;

/** A span, an event or a step may be named after a prompt, so only a name that reads as an identifier stays. */
export function asLabel(name: string): string {
  const [first = '', second = '', ...rest] = name.split(' ');
  if (name === '' || WORD.test(name)) return name;
  if (!OPERATION.test(first)) return `unnamed-${hash('sha256', SALT + name).slice(0, 6)}`;
  const target = second.startsWith('/') ? plainPath(second) : second;
  return rest.length === 0 && WORD.test(target) ? `${first} ${target}` : first;
}

/** Equal names stay equal, and nobody can test a guess against one. */
const SALT = randomUUID();

/** Without its query, and without the segments that had to be escaped, as text does. */
export function plainUrl(text: string): string {
  const url = URL.parse(text);
  return url ? `${url.protocol}//${url.host}${plainPath(url.pathname)}` : plainPath(text.replace(/[?#].*/s, ''));
}

function plainPath(path: string): string {
  return path.replace(/[^/]+/g, (segment) => (WORD.test(segment.replace(/%3A/gi, ':')) ? segment : '-'));
}
