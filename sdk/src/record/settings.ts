import { splitUrl } from '../wire/http.js';
import { type ContentFilter, createContentFilter } from './content.js';
import { warnOnce } from './guard.js';

/** Each option overrides its environment variable. */
export interface StartOptions {
  /** The agent's name, in place of its card's. `A2ASCOPE_NAME`. */
  name?: string;
  /** The collector's URL. `A2ASCOPE_ENDPOINT`; by default http://127.0.0.1:4318. */
  endpoint?: string;
  /** Sent to the collector as a bearer token. `A2ASCOPE_TOKEN`. */
  token?: string;
  /** Ordinary routes whose bodies are recorded, such as `/prompt` or `/chats/:id`. `A2ASCOPE_CAPTURE_ROUTE`. */
  captureRoute?: string | string[];
  /** False to record no message content. `A2ASCOPE_CONTENT=off`. */
  content?: boolean;
  /** How much of each text or data part is recorded. `A2ASCOPE_MAX_CONTENT_BYTES`; by default 32768. */
  maxContentBytes?: number;
  /** More secrets to remove. These add to `A2ASCOPE_REDACT`, which holds one regular expression a line. */
  redact?: (RegExp | string)[];
  /** Lets the collector abort a call of this process to end a deadlock. `A2ASCOPE_BREAK_DEADLOCKS=1`. */
  breakDeadlocks?: boolean;
  /** Refuses a send that would be more than so many delegations deep. `A2ASCOPE_MAX_DEPTH`. */
  maxDepth?: number;
}

export interface Settings {
  name?: string;
  /** Undefined when the one given cannot be used: telemetry is not sent to a guess. */
  endpoint?: string;
  token?: string;
  captures(url: string): boolean;
  filter: ContentFilter;
  breakDeadlocks: boolean;
  maxDepth?: number;
}

const DEFAULT_ENDPOINT = 'http://127.0.0.1:4318';

let chosen: StartOptions = {};
let current: Settings | undefined;

export function settings(): Settings {
  current ??= readSettings(chosen, process.env);
  return current;
}

/** Options add to those of earlier calls. The environment is read again when the settings are next needed. */
export function configure(options: StartOptions = {}): void {
  chosen = {
    ...chosen,
    ...Object.fromEntries(Object.entries(options ?? {}).filter(([, value]) => value !== undefined)),
  };
  current = undefined;
}

export function readSettings(options: StartOptions, env: NodeJS.ProcessEnv): Settings {
  const routes = list(options.captureRoute ?? env.A2ASCOPE_CAPTURE_ROUTE?.split(','))
    .flatMap((route) => text(route) ?? [])
    .map(routePattern);
  const patterns = [...list(env.A2ASCOPE_REDACT?.split('\n')), ...list(options.redact)]
    .filter(Boolean)
    .map(readPattern);
  const usable = patterns.filter((pattern) => pattern !== undefined);
  const content = text(options.content ?? env.A2ASCOPE_CONTENT) ?? 'on';
  const breakDeadlocks = text(options.breakDeadlocks ?? env.A2ASCOPE_BREAK_DEADLOCKS) ?? 'off';
  return {
    name: text(options.name ?? env.A2ASCOPE_NAME),
    endpoint: readEndpoint(text(options.endpoint ?? env.A2ASCOPE_ENDPOINT) ?? DEFAULT_ENDPOINT),
    token: readToken(text(options.token ?? env.A2ASCOPE_TOKEN)),
    captures: (url) => routes.some((route) => route.test(splitUrl(url).path)),
    filter: createContentFilter({
      // Content that a broken pattern was meant to guard must not leave.
      content: readSwitch('A2ASCOPE_CONTENT', content, 'Content') && usable.length === patterns.length,
      maxContentBytes: readSize(text(options.maxContentBytes ?? env.A2ASCOPE_MAX_CONTENT_BYTES)),
      patterns: usable,
    }),
    breakDeadlocks: readSwitch('A2ASCOPE_BREAK_DEADLOCKS', breakDeadlocks, 'Deadlock breaking'),
    maxDepth: readDepth(text(options.maxDepth ?? env.A2ASCOPE_MAX_DEPTH)),
  };
}

function text(value: unknown): string | undefined {
  return String(value ?? '').trim() || undefined;
}

function list<T>(value: T | T[] | undefined): T[] {
  return Array.isArray(value) ? value : value === undefined ? [] : [value];
}

function readEndpoint(value: string): string | undefined {
  const withScheme = value.includes('://') ? value : `http://${value}`;
  const url = URL.canParse(withScheme) ? new URL(withScheme) : undefined;
  if (url && /^https?:$/.test(url.protocol)) {
    url.search = url.hash = '';
    return url.href.replace(/(\/v1\/traces)?\/*$/, '');
  }
  warnOnce('endpoint', `A2ASCOPE_ENDPOINT is not a URL such as ${DEFAULT_ENDPOINT}, so nothing is recorded.`);
  return undefined;
}

function readToken(value: string | undefined): string | undefined {
  if (value === undefined || /^[ -~]+$/.test(value)) return value;
  warnOnce('token', 'A2ASCOPE_TOKEN has characters that a header cannot hold, so it is not sent.');
  return undefined;
}

function readSwitch(variable: string, value: string, feature: string): boolean {
  if (/^(on|true|yes|1)$/i.test(value)) return true;
  if (!/^(off|false|no|0)$/i.test(value)) {
    warnOnce(variable, `${variable} should be "on" or "off", not "${value}". ${feature} is off.`);
  }
  return false;
}

function readSize(value: string | undefined): number | undefined {
  if (value === undefined) return undefined;
  if (/^\d+$/.test(value)) return Number(value);
  warnOnce('size', `A2ASCOPE_MAX_CONTENT_BYTES should be a number of bytes, not "${value}". The default applies.`);
  return undefined;
}

function readDepth(value: string | undefined): number | undefined {
  if (value === undefined) return undefined;
  if (/^[1-9]\d*$/.test(value)) return Number(value);
  warnOnce('depth', `A2ASCOPE_MAX_DEPTH should be a whole number from 1, not "${value}". The depth guard is off.`);
  return undefined;
}

function readPattern(pattern: RegExp | string): RegExp | undefined {
  try {
    return new RegExp(pattern);
  } catch {
    // The pattern may itself be the secret, so it is not printed.
    warnOnce('redact', 'A2ASCOPE_REDACT has a pattern that is not a regular expression. Content is off.');
    return undefined;
  }
}

/** `:name` and `*` each stand for one segment. */
function routePattern(route: string): RegExp {
  const segments = route
    .split('/')
    .filter(Boolean)
    .map((segment) => (/^(:\w+|\*)$/.test(segment) ? '[^/]+' : segment.replace(/[^\w]/g, '\\$&')));
  return new RegExp(`^${segments.map((segment) => `/${segment}`).join('')}$`);
}
