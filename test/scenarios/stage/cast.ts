/** What a language has to provide for scenarios to be staged in it. */
import type { Running } from '../../support/processes.js';

export type Language = 'Node' | 'Python';
export type Version = '0.3' | '1.x';

export interface Part {
  name: string;
  version: Version;
  observed: boolean;
  env: Record<string, string>;
  params: object;
  /** The text of each of the scenario's functions. */
  script: Record<string, string>;
}

export interface Cast {
  agent(
    part: Part,
    options: { binding: string; outlivesCancel: boolean },
  ): Promise<{
    running: Running /** Gives its URL. */;
    listening: Promise<string>;
    set(params: object): Promise<void>;
  }>;
  /** The outcome is `{ value }` or `{ error }`. There is none if the process ends first. */
  user(part: Part): Promise<{ running: Running; outcome: Promise<object> }>;
}
