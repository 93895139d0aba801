import type { ConversationFile, ImportReport } from '../api/schemas/sharing.js';
import type { Batch } from '../model/records.js';

export type Format = ImportReport['format'];

/** What a file is read into, one bounded piece at a time. */
export type Piece =
  | { kind: 'records'; format: Format; batch: Batch }
  | { kind: 'conversation'; file: ConversationFile; batch: Batch }
  | Problem;

/** A part of the file that could not be read: where, and why. */
export interface Problem {
  kind: 'problem';
  message: string;
  /** How many records or parts it stands for. */
  count: number;
}

export function problem(message: string, count = 1): Problem {
  return { kind: 'problem', message, count };
}

/** The most that is held at once: one resource, trace, HAR entry or exported conversation. */
export const MAX_PIECE_BYTES = 256 * 1024 * 1024;

export const TOO_LARGE = `one part of the file is over ${MAX_PIECE_BYTES / 1024 / 1024} MiB`;
