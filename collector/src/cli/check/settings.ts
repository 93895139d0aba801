/** The limits and outputs of `check`. */

import { resolve } from 'node:path';
import { KINDS } from '../../api/schemas/kinds.js';
import { DURATION_EXAMPLE, parseDuration } from '../../model/durations.js';

type Kind = (typeof KINDS)[number];

export interface CheckSettings {
  'fail-on': Kind[];
  ignore: Kind[];
  /** From 0 to 1. */
  'max-error-rate': number | undefined;
  'max-p95': number | undefined;
  'max-cost': number | undefined;
  wait: number;
  junit: string | undefined;
  markdown: string | undefined;
}

const kinds = {
  argument: 'kinds',
  fallback: [] as Kind[],
  expected: `kinds of finding, with commas between them (${KINDS.join(', ')})`,
  parse(text: string): Kind[] | undefined {
    const named = text.split(',').map((name) => KINDS.find((kind) => kind === name.trim()));
    return named.every((kind) => kind !== undefined) ? named : undefined;
  },
};

const file = {
  argument: 'file',
  fallback: undefined,
  expected: 'a file',
  parse: (text: string, folder: string) => (text.trim() ? resolve(folder, text) : undefined),
};

const parseNumber = (text: string): number | undefined => (/^(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : undefined);

export const CHECK_SETTINGS = {
  'fail-on': { ...kinds, help: 'only these kinds of finding fail the check', shown: 'all' },
  ignore: { ...kinds, help: 'these kinds of finding do not fail the check' },
  'max-error-rate': {
    argument: 'share',
    help: 'the largest share of calls that may fail, as 5% or 0.05',
    fallback: undefined,
    expected: 'a share such as 5% or 0.05',
    parse(text: string): number | undefined {
      const number = parseNumber(text.trim().replace(/ ?%$/, '')) ?? Number.NaN;
      const share = text.includes('%') ? number / 100 : number;
      return share <= 1 ? share : undefined;
    },
  },
  'max-p95': {
    argument: 'duration',
    help: "the longest that the 95th percentile of any agent's sends may be",
    fallback: undefined,
    expected: DURATION_EXAMPLE,
    parse: parseDuration,
  },
  'max-cost': {
    argument: 'dollars',
    help: 'the most that all model calls together may cost',
    fallback: undefined,
    expected: 'an amount of US dollars such as 0.50',
    parse: (text: string) => parseNumber(text.trim().replace(/^\$/, '')),
  },
  wait: {
    argument: 'duration',
    help: 'how long to wait for pending telemetry and verdicts',
    fallback: 90_000,
    shown: '90s',
    expected: DURATION_EXAMPLE,
    parse: parseDuration,
  },
  junit: { ...file, help: 'write the result as JUnit XML' },
  markdown: { ...file, help: 'write a summary as Markdown' },
};
