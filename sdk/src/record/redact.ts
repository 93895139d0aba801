/** Removes secrets from text, URLs and headers. Every built-in pattern runs in linear time. */

import { createHmac, randomBytes } from 'node:crypto';
import type { HeaderMap } from '../wire/http.js';
import { attempt, field, parseJson } from '../wire/json.js';

export const REDACTED = '[redacted]';

const SECRET_NAME =
  /(token|secret|password|passwd|passphrase|credentials?|authorization|cookies?|(api|access|secret|private|signing|subscription|functions|account|encryption|master|auth)key|connectionstring)$|^(x?auth|pwd|jwt|bearer|apikeys|secrets|passwords)$/;
/** Tokens that are cursors or pieces of a model's output. */
const HARMLESS_TOKEN =
  /(page|next|prev|continuation|pagination|cursor|sync|progress|first|last|per|max|[be]os|stop)token$/;
/** Names that mean a secret in a URL, and too many other things elsewhere. */
const SECRET_PARAMETER = /^(key|sig|pass|sessionid|(xamz|xgoog)?signature)$/;

const KEY_SHAPES = new RegExp(
  // At the start of a word, which in unparsed JSON may follow an escape such as \n.
  `(?:(?<![\\w-])|(?<=\\\\[nrt]))(?:${[
    /sk-(?=[\w-]{0,64}[A-Z\d])[\w-]{20,}/, // OpenAI, Anthropic
    /(?:[sr]k_(?:live|test)|whsec)_\w{16,}/, // Stripe
    /(?:gh[pousr]|github_pat|hf|npm|gsk)_\w{30,}/, // GitHub, Hugging Face, npm, Groq
    /(?:glpat|xox[abeprs]|xapp)-[\w-]{16,}/, // GitLab, Slack
    /(?:AKIA|ASIA)[A-Z\d]{16}\b/, // AWS
    /AIza[\w-]{35,}|ya29\.[\w-]{20,}/, // Google
    /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/, // JSON Web Token
  ]
    .map((shape) => shape.source)
    .join('|')})`,
  'g',
);
// A key that was cut short is still a secret.
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,24}PRIVATE KEY[A-Z ]{0,8}-----[\s\S]*?(?:-----END [A-Z ]{0,40}-----|$)/g;
const WEBHOOK_PATH = /(hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]+/g;
const USERINFO = /(:\/\/)[^\s/?#"'<>]+@/g;
const PARAMETER = /([?&#;])([\w.%-]{1,64})=([^\s&#?"'<>\\]+)/g;
const AUTH_HEADER =
  /(authorization\\?["']?[ \t]{0,4}[:=][ \t]{0,4}\\?["']?(?:bearer|basic|digest|token|apikey|negotiate) {1,4})[^\s"'\\]+/gi;
const BEARER = /\b(Bearer {1,4})(?=[\w.~+/-]{0,64}\d)[\w.~+/-]{12,}=*/g;
const COOKIE_HEADER = /(\bcookie:[ \t]{0,4})[\w.-]{1,64}=[^\r\n"]*/gi;
/** `name: value` or `name=value`, also inside JSON that was not parsed. */
const ASSIGNMENT =
  /(?<![\w-])((?=[\w-]{0,60}(?:token|secret|pass|pwd|key|credential|auth|cookie))[\w-]{1,64})(\\?["']?[ \t]{0,4}[:=][ \t]{0,4})(?=(\\?["'])?)/gi;

function normalise(name: string): string {
  return name
    .slice(-64)
    .toLowerCase()
    .replace(/[^a-z\d]/g, '');
}

/** Most traffic has a few hundred names, over and over. */
export function rememberByName<Verdict>(judge: (name: string) => Verdict): (name: string) => Verdict {
  const verdicts = new Map<string, Verdict>();
  return (name) => {
    let verdict = verdicts.get(name);
    if (verdict !== undefined) return verdict;
    verdict = judge(name);
    if (verdicts.size >= 2000) verdicts.clear();
    // A copy, since a name that was cut out of a message would keep all of it in memory.
    if (name.length <= 100) verdicts.set(structuredClone(name), verdict);
    return verdict;
  };
}

/** Whether a key or header of this name holds a secret. `pageToken` and `max_tokens` do not. */
export const isSecretName = rememberByName((name) => {
  const plain = normalise(name);
  return SECRET_NAME.test(plain) && !HARMLESS_TOKEN.test(plain);
});

/** Like `isSecretName`, but spares what cannot be a secret: flags, empty values and counts of tokens. */
export function isSecretField(name: string, value: unknown): boolean {
  if (value === null || value === undefined || value === '' || typeof value === 'boolean') return false;
  return isSecretName(name) && !(typeof value === 'number' && /token$/i.test(name));
}

export interface Redactor {
  text(text: string): string;
  url(url: string): string;
  /** Lower-case names, with one string each. */
  headers(headers: HeaderMap): Record<string, string>;
}

/** Whatever matches one of the user's `patterns` is removed as well. */
export function createRedactor(patterns: readonly RegExp[] = []): Redactor {
  const own = patterns.map((pattern) => new RegExp(pattern.source, `${pattern.flags.replace(/[gy]/g, '')}g`));

  // Text that cannot be checked is not let through.
  const text = (input: string): string => {
    try {
      let rest = input;
      for (const pattern of own) rest = rest.replace(pattern, (match) => match && REDACTED);
      return redactKnownSecrets(rest);
    } catch {
      return REDACTED;
    }
  };

  const header = (name: string, value: string): string => {
    if (name.toLowerCase() === 'authorization') return describeAuthorization(value);
    return isSecretHeader(name) ? REDACTED : text(value);
  };

  return {
    text,
    url: text,
    headers: (headers) =>
      attempt(() =>
        Object.fromEntries(
          Object.entries(headers)
            .filter(([, value]) => value !== undefined)
            .map(([name, value]) => [
              name.toLowerCase(),
              header(name, Array.isArray(value) ? value.join(', ') : String(value)),
            ]),
        ),
      ) ?? {},
  };
}

/** Any other first word could be a part of the secret. */
const AUTH_SCHEME = /^(bearer|basic|digest|dpop|token|apikey|negotiate) /i;
const JWT_CLAIMS = /^\w{1,9} eyJ[\w-]{1,2048}\.([\w-]{1,16384})\./;
/** It never leaves the process, so nobody can test a guess against a fingerprint. */
let fingerprintKey: Buffer | undefined;

/** What explains a refusal and gives nothing away: `Bearer [redacted] exp=1767225600 fingerprint=5d41402a`. */
function describeAuthorization(value: string): string {
  fingerprintKey ??= randomBytes(32);
  const fingerprint = createHmac('sha256', fingerprintKey).update(value).digest('hex').slice(0, 8);
  const claims = JWT_CLAIMS.exec(value)?.[1];
  const expiry = claims && field(parseJson(Buffer.from(claims, 'base64url').toString()), 'exp');
  const expires = typeof expiry === 'number' && expiry >= 0 && expiry < 1e12 ? ` exp=${Math.floor(expiry)}` : '';
  return `${AUTH_SCHEME.exec(value)?.[0] ?? ''}${REDACTED}${expires} fingerprint=${fingerprint}`;
}

export const isSecretHeader = rememberByName((name) => {
  const plain = normalise(name);
  return (
    isSecretName(name) || (/(key|signature|assertion|jwt|session|auth)$/.test(plain) && plain !== 'idempotencykey')
  );
});

/** Each built-in pattern needs one of these, or a label. Most begin with a rare character, so one quick pass finds them. */
const CLUE = new RegExp(
  [
    /_(?=\w{16})(?<=sec_|live_|test_|gh[pousr]_|pat_|hf_|npm_|gsk_)/,
    /-(?<=sk-|glpat-|xox[abeprs]-|xapp-|-----)/,
    /A(?:[KS]IA|Iza)|J(?<=eyJ)|9\.(?<=ya29\.)|Bearer /,
    /\/(?:services|webhooks)\/|@|=(?<=[?&#;][\w.%-]{1,64}=)/,
  ]
    .map((clue) => clue.source)
    .join('|'),
);

/** A name that may be a secret's, before a colon or an equals sign. It allows for the escapes of unparsed JSON. */
const LABEL = /(?<=(?:token|secret|pass|pwd|key|credential|auth|cookie)[\w-]{0,64}\\{0,3}["']?(?:[ \t]|\\t){0,4})/iy;

function isLabelled(text: string, at: number): boolean {
  LABEL.lastIndex = at;
  return LABEL.test(text);
}

/** False for most texts, and quickly. `endsLabel` is asked about each colon. */
export function mayHoldSecret(text: string, endsLabel?: (colonAt: number) => boolean | undefined): boolean {
  if (CLUE.test(text)) return true;
  for (let at = text.indexOf('='); at !== -1; at = text.indexOf('=', at + 1)) if (isLabelled(text, at)) return true;
  for (let at = text.indexOf(':'); at !== -1; at = text.indexOf(':', at + 1))
    if (endsLabel?.(at) ?? isLabelled(text, at)) return true;
  return false;
}

function redactKnownSecrets(text: string): string {
  if (!mayHoldSecret(text)) return text;
  // Most strings are a word or a sentence, which only a bare key could match.
  if (!/[:=/]|Bearer|-----/.test(text)) return text.replace(KEY_SHAPES, REDACTED);
  const shapesRemoved = text
    .replace(PRIVATE_KEY, REDACTED)
    .replace(KEY_SHAPES, REDACTED)
    .replace(WEBHOOK_PATH, `$1${REDACTED}`)
    .replace(USERINFO, `$1${REDACTED}@`)
    .replace(PARAMETER, (match, lead, name, value) =>
      isSecretParameter(name, value) ? `${lead}${name}=${REDACTED}` : match,
    )
    .replace(AUTH_HEADER, `$1${REDACTED}`)
    .replace(BEARER, `$1${REDACTED}`)
    .replace(COOKIE_HEADER, `$1${REDACTED}`);
  return redactAssignments(shapesRemoved);
}

function isSecretParameter(name: string, value: string): boolean {
  // A long `code` is OAuth's or Azure's; a short one is a country's.
  return isSecretName(name) || SECRET_PARAMETER.test(normalise(name)) || (name === 'code' && value.length >= 16);
}

function redactAssignments(text: string): string {
  let result = '';
  let copied = 0;
  for (const match of text.matchAll(ASSIGNMENT)) {
    const [lead, name = '', separator = '', quote] = match;
    if (match.index < copied || !isSecretName(name)) continue;
    const start = match.index + lead.length + (quote?.length ?? 0);
    const end = findValueEnd(text, start, quote);
    const isSecret = quote ? end > start : looksAssigned(name, separator, text.slice(start, end));
    result += text.slice(copied, start) + (isSecret ? REDACTED : text.slice(start, end));
    copied = end;
  }
  return result + text.slice(copied);
}

function findValueEnd(text: string, start: number, quote: string | undefined): number {
  for (let at = start; at < text.length; at++) {
    if (quote ? text.startsWith(quote, at) || text[at] === '\n' : /[\s,;&"'<>{}()]/.test(text.charAt(at))) return at;
    if (quote && text[at] === '\\') at++;
  }
  return text.length;
}

/** Tells `TOKEN=abc` and `password: hunter2` from "the secret: patience" and `token: 512`. */
function looksAssigned(name: string, separator: string, value: string): boolean {
  if (value === '' || value.startsWith(REDACTED) || /^(true|false|null|none|undefined)$/i.test(value)) return false;
  if (/pass|pwd/i.test(name)) return true;
  if (/^\d{1,7}\.?$/.test(value)) return false;
  return separator.includes('=') || /key$/i.test(name) || value.length >= 20 || (value.length >= 6 && /\d/.test(value));
}
