import type { Shelf } from '../findings/memory.js';

/** A limit that is off is infinite. */
export interface RetentionSettings {
  contentMs: number;
  historyMs: number;
  abandonedMs: number;
  maxBytes: number;
}

/** Under the key `current`, for the thread that reads. As JSON, a limit that is off is null. */
export const POLICY: Shelf<Record<keyof RetentionSettings, number | null> & { isOverCap: boolean }> = {
  name: 'retention',
};
