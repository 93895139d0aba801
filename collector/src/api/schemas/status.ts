import { type Static, Type } from 'typebox';
import { Nullable } from './common.js';

export const Status = Type.Object({
  spans: Type.Integer({ description: 'Spans stored' }),
  backlog: Type.Integer({ description: 'Records that the monitor has yet to read' }),
  judging: Type.Integer({ description: 'Traces with a verdict that waits for time to pass or for late telemetry' }),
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
