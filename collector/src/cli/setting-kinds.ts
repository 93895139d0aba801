/** What a setting is, and the sorts of value that several have. */

import { resolve } from 'node:path';
import { DURATION_EXAMPLE, parseDuration } from '../model/durations.js';

export interface Setting<Value> {
  /** A switch has none. */
  argument?: string;
  help: string;
  fallback: Value;
  /** The fallback as a user would write it, where that differs. */
  shown?: string;
  expected: string;
  /** No message may repeat its value. */
  isSecret?: boolean;
  /** Any user of the machine can read a process's arguments. */
  hasNoFlag?: boolean;
  /** Undefined when the text is not what is expected. `folder` is what a relative path starts from. */
  parse(text: string, folder: string): Value | undefined;
}

export const webUrl = (text: string): string | undefined =>
  /^https?:$/.test(URL.parse(text)?.protocol ?? '') ? text.trim() : undefined;
export const nonEmpty = (text: string): string | undefined => text.trim() || undefined;

/** An address that paths are added to. */
export function baseUrl(text: string): string | undefined {
  const url = webUrl(text) && new URL(text);
  return url && !url.username && !url.password && !/[?#]/.test(text) ? url.href : undefined;
}

export const switchFor = (help: string): Setting<boolean> => ({
  help,
  fallback: false,
  shown: 'off',
  expected: 'true or false',
  parse: (text) =>
    /^(1|true|on|yes)$/i.test(text.trim()) ? true : /^(0|false|off|no)$/i.test(text.trim()) ? false : undefined,
});

export const tokensTo = (job: string): Setting<string[]> => ({
  argument: 'token',
  help: `the token that may ${job}; several while it is rotated`,
  fallback: [],
  expected: 'printable ASCII without spaces, with a comma between tokens',
  isSecret: true,
  hasNoFlag: true,
  parse(text) {
    const tokens = text.split(',').flatMap((token) => nonEmpty(token) ?? []);
    return tokens.length > 0 && tokens.every((token) => /^[!-~]+$/.test(token)) ? tokens : undefined;
  },
});

export const pemFile = (help: string): Setting<string | undefined> => ({
  argument: 'file',
  help,
  fallback: undefined,
  expected: 'a PEM file',
  parse: (text, folder) => nonEmpty(text) && resolve(folder, text),
});

/** Off is an endless limit. YAML 1.1 tools write it as false. */
export const orOff =
  (parse: (text: string) => number | undefined) =>
  (text: string): number | undefined =>
    /^(off|false)$/i.test(text.trim()) ? Number.POSITIVE_INFINITY : parse(text) || undefined;

export const daysOrOff = (days: number, help: string): Setting<number> => ({
  argument: 'duration',
  help: `${help}, or off`,
  fallback: days * 86_400_000,
  shown: `${days}d`,
  expected: `${DURATION_EXAMPLE}, or off`,
  parse: orOff(parseDuration),
});
