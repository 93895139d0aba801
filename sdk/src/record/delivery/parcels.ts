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

/**
 * Each is one shared number that goes from 0 to 1, since at an exit neither thread may get to read a message:
 * the process is ending; the collector has taken all records; it has taken the last heartbeat; the thread is done.
 */
export type ExitFlags = Record<'ending' | 'recordsTaken' | 'goodbyeTaken' | 'finished', Int32Array>;

export interface ThreadData {
  names: TelemetryNames;
  standing: Standing;
  startedAt: number;
  /** Where `a2ascope run` looks for instances that were killed. */
  stateFile?: string;
  flags: ExitFlags;
  /** A file of the SDK's, from which its dependencies can be loaded. A bundle has none. */
  libraryFrom?: string;
}
