import { type Static, Type } from 'typebox';
import { Nullable, Time } from './common.js';

const Fault = Type.Object({ message: Type.String(), since: Time }, { description: 'Why nothing can be stored' });
export type Fault = Static<typeof Fault>;

export type Role = 'all' | 'ingest';

const Collector = Type.Object({
  name: Type.String({ description: 'Its host and process' }),
  role: Type.Union([Type.Literal('all'), Type.Literal('ingest')]),
  monitoring: Type.Boolean({ description: 'Whether it is the one that monitors and alerts' }),
});
export type Collector = Static<typeof Collector>;

export const Status = Type.Object({
  spans: Type.Integer({ description: 'Spans stored' }),
  backlog: Type.Integer({ description: 'Records that the monitor has yet to read' }),
  judging: Type.Integer({ description: 'Traces with a verdict that waits for time to pass or for late telemetry' }),
  fault: Nullable(Fault),
  refusing: Type.Array(Type.String(), { description: 'Up to 20 senders that were told to back off in the last 10 s' }),
  setAside: Type.Array(Type.Object({ traceId: Type.String(), reason: Type.String(), at: Time }), {
    description: 'The latest 100 traces that are stored, but that the monitor cannot handle',
  }),
  collectors: Type.Array(Collector, { description: 'Those that share a ClickHouse store, this one first' }),
  warnings: Type.Array(Type.String(), { description: 'What is amiss among those collectors' }),
  configurationError: Nullable(Type.String({ description: 'Why the latest reload was refused' })),
  version: Type.String(),
  command: Type.String({ description: "How to start this installation's command line from any folder" }),
});
export type Status = Static<typeof Status>;

/** The data of each `change` event on `/api/v1/events`. */
export interface Change {
  /** Traces whose conversation changed. Every trace of such a conversation is listed, its id among them. */
  traceIds: string[];
}
