/**
 * Work that no request has to wait for. Done in runs, it also takes a fraction of the CPU: between two requests its code
 * and tables drop out of the processor's caches.
 */
import { guard } from './guard.js';

/** These keep a run to about a millisecond, and bound what waits for it. */
const MAX_STEPS = 256;
const MAX_CHARS = 256 * 1024;

/** A text to record that is yet to be made, from something that nobody else can change. */
export interface Pending {
  /** About how much it holds on to. */
  chars: number;
  render(): string;
}

const steps: { pending: Pending; use: (text: string) => void }[] = [];
let waitingChars = 0;

/** Calls `use` by the next `catchUp` at the latest. */
export function whenRendered(text: string | Pending, use: (text: string) => void): void {
  if (typeof text === 'string') {
    use(text);
    return;
  }
  waitingChars += text.chars;
  if (steps.push({ pending: text, use }) >= MAX_STEPS || waitingChars >= MAX_CHARS) catchUp();
}

export function catchUp(): void {
  if (steps.length === 0) return;
  waitingChars = 0;
  for (const { pending, use } of steps.splice(0)) guard(() => use(pending.render()));
}
