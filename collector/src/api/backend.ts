import type { Imported } from '../import/import-file.js';
import type { ExportRequest } from '../otlp/decode.js';
import type { Refusals } from '../otlp/reply.js';
import type { Outcome } from './actions/desk.js';
import type { ActionArguments, ActionName, ActionResult } from './actions/index.js';
import type { Answer, QueryArguments, QueryName, QueryResult } from './queries/index.js';
import type { Change, Fault, Status } from './schemas/status.js';

export type Ingested =
  | { outcome: 'stored'; refusals: Refusals; backlogAdded: number }
  | { outcome: 'invalid' | 'too-large'; message: string };

/** The collectors of a shared store, the senders that the others are refusing, and what is amiss among them. */
export type Company = Pick<Status, 'collectors' | 'refusing' | 'warnings'>;

/** All that the routes need. The work behind it is done off the HTTP thread. */
export interface Backend {
  /** Resolves after the commit; rejects if the store could not take it. */
  ingest(request: ExportRequest): Promise<Ingested>;
  /** About how many records the monitor has yet to read. */
  backlog(): number;
  /** What keeps it from storing anything. */
  fault(): Fault | null;
  /** The telemetry of these instances was refused or kept waiting, so their silence until now means nothing. */
  excuse(instanceIds: string[] | 'everyone'): void;
  /** Reads `file` no faster than it can be stored, and may leave the rest of a damaged one unread. */
  import(file: AsyncIterator<Uint8Array>): Promise<Imported>;
  query(name: QueryName, args: unknown[]): Promise<Answer>;
  act(name: ActionName, args: unknown[]): Promise<Outcome>;
  /** Rejects while the store does not answer. */
  checkReady(): Promise<void>;
  /** Tells the listeners of a change that no trace is part of. */
  announce(): void;
  /** Returns a function that stops the listening. */
  onChange(listener: (change: Change) => void): () => void;

  // Only where the store is shared:
  /** How much telemetry it should be given at once. */
  writerBytes?: number;
  company?(): Company;
  /** Lets the other collectors know whom this one is refusing. */
  shareRefusing?(refusing: () => string[]): void;
}

export class HttpError extends Error {
  readonly statusCode: number;

  constructor(statusCode: number, message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}

export const RETRY_AFTER_SECONDS = 1;

/** The store or a worker is in trouble, and the same request may succeed later. */
export class Unavailable extends HttpError {
  constructor(message: string) {
    super(503, message);
  }
}

export async function ask<Name extends QueryName>(
  backend: Backend,
  name: Name,
  ...args: QueryArguments<Name>
): Promise<QueryResult<Name>> {
  const answer = await backend.query(name, args);
  if ('invalid' in answer) throw new HttpError(400, answer.invalid);
  return answer.result as QueryResult<Name>;
}

/** A reply that is written already. */
export class JsonText {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/**
 * Spares the HTTP thread from rebuilding the result, only to write it out again. The type lets a route's schema check
 * it, but what comes is null or a `JsonText`, so reply with it and never look into it.
 */
export async function relay<Name extends QueryName>(
  backend: Backend,
  name: Name,
  ...args: QueryArguments<Name>
): Promise<QueryResult<Name>> {
  const text = await ask(backend, 'asJson', name, args);
  return (text === 'null' ? null : new JsonText(text)) as QueryResult<Name>;
}

export async function act<Name extends ActionName>(
  backend: Backend,
  name: Name,
  ...args: ActionArguments<Name>
): Promise<ActionResult<Name>> {
  const outcome = await backend.act(name, args);
  if ('refused' in outcome) throw new HttpError(outcome.statusCode, outcome.refused);
  return outcome.result as ActionResult<Name>;
}

export function found<Item>(item: Item | null, message: string): Item {
  if (item === null) throw new HttpError(404, message);
  return item;
}
