/** What passes between the main thread, the delivery thread and `a2ascope run`. */
import type { Ending, InstanceState, TelemetryNames } from './heartbeat.js';
import type { Batch } from './outbox.js';
import type { Target } from './post.js';

/** What the main thread knows about the instance. `dropped` counts what it dropped itself. */
export type Standing = Pick<InstanceState, 'resource' | 'served' | 'hosted' | 'dropped' | 'abortable'> & {
  target: Target;
  expectsCommands: boolean;
  /** The signals that would kill the process at once, if the SDK did not catch them to send what is left. */
  heldSignals: string[];
};

/** What an instance leaves for `a2ascope run`. */
export interface StateFile extends InstanceState, Pick<Standing, 'heldSignals'> {
  endpoint: string;
  writtenAt: number;
  /** When the event loop last had a beat. */
  beatAt: number;
}

export interface Parcel {
  standing: Standing;
  batches: Batch[];
  /** With these batches, all that happened before this time has been handed over. */
  until?: number;
  last?: { ending: Ending; deadline: number };
}

export type LastParcel = Required<Parcel>;

export interface ThreadData {
  names: TelemetryNames;
  standing: Standing;
  startedAt: number;
  /** Where `a2ascope run` looks for instances that were killed. */
  stateFile?: string;
  /** Becomes 1 once the last heartbeat is out. */
  finished: Int32Array;
  /** A file of the SDK's, from which its dependencies can be loaded. A bundle has none. */
  libraryFrom?: string;
}
