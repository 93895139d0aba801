import type { Shelf } from '../findings/memory.js';

export interface SetAside {
  /** Never an error's message, which may quote what an agent said. */
  reason: string;
  atMs: number;
  /** It ended the worker, so it is not tried again. */
  fatal: boolean;
}

/** By trace id: those that stay raw spans, because the monitor cannot handle them. */
export const SET_ASIDE: Shelf<SetAside> = { name: 'set-aside' };
