/** What went wrong with ClickHouse, in words that hold no password, no SQL and nothing that an agent said. */

import { codeOf } from '../faults.js';

/** store/faults.ts knows these by their codes. */
export class ClickHouseFault extends Error {
  constructor(
    message: string,
    readonly code: 'CLICKHOUSE_SET_UP' | 'CLICKHOUSE_UNREACHABLE' | 'CLICKHOUSE_FAILED',
    /** ClickHouse's own. */
    readonly number?: number,
  ) {
    super(message);
  }
}

export const wrongSetUp = (message: string): ClickHouseFault => new ClickHouseFault(message, 'CLICKHOUSE_SET_UP');

export const hasNumber = (error: unknown, numbers: number[]): boolean =>
  error instanceof ClickHouseFault && numbers.includes(error.number ?? 0);

/** The numbers are those of ErrorCodes.cpp in ClickHouse's source. */
export const MISSING = [60, 81];
export const EXISTING = [57, 82];
export const QUORUM_BUSY = 286;
const LOGIN = [192, 193, 194, 195, 516];
const FORBIDDEN = [164, 291, 392, 497];
/** The statement or a row cannot be parsed, so it would fail again. */
const MALFORMED = [6, 25, 26, 27, 62, 72, 117];

const REASONS: [number[], string][] = [
  [[3, 32, 198, 209, 210, 279, 519], 'a shard of ClickHouse does not answer'],
  [[285, QUORUM_BUSY, 289, 319, 369], 'a replica of ClickHouse is down or behind'],
  [[225, 242, 999], 'ClickHouse has lost its Keeper or ZooKeeper'],
  [[243], "ClickHouse's disk is full"],
  [[173, 241], 'ClickHouse is out of memory'],
  [[252], 'ClickHouse cannot merge its parts as fast as they come'],
  [[202], 'ClickHouse is running too many queries'],
  [[159], 'ClickHouse took too long'],
  [MISSING, 'a table is missing from ClickHouse'],
];

/** Whatever is not known to be the work's own doing is a fault, since a sender that is refused for good drops its data. */
export function describeError(error: unknown, host: string): Error {
  if (error instanceof ClickHouseFault) return error;
  const code = codeOf(error);
  const { message } = error as Error;
  const number = Number(/^\d+$/.test(code) ? code : /\bCode: (\d+)/.exec(message)?.[1]);
  if (Number.isNaN(number)) {
    if (/CERT|SIGNATURE|ERR_SSL|ERR_TLS|EPROTO/.test(code))
      return wrongSetUp(`no TLS connection could be made to ClickHouse at ${host} (${code})`);
    return new ClickHouseFault(
      `ClickHouse at ${host} does not answer${code && ` (${code})`}`,
      'CLICKHOUSE_UNREACHABLE',
    );
  }
  if (LOGIN.includes(number)) return wrongSetUp(`ClickHouse at ${host} refuses the user or the password`);
  if (FORBIDDEN.includes(number))
    return wrongSetUp(`the user may not create, read and change the tables in ClickHouse (its error ${number})`);
  // Its message may quote a row, so it goes no further than `cause`.
  if (MALFORMED.includes(number))
    return new Error(`ClickHouse could not parse it (its error ${number})`, { cause: error });
  const reason =
    REASONS.find(([numbers]) => numbers.includes(number))?.[1] ?? 'ClickHouse failed, and its log says why';
  return Object.assign(new ClickHouseFault(`${reason} (its error ${number})`, 'CLICKHOUSE_FAILED', number), {
    cause: error,
  });
}
