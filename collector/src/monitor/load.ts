/** Spans a second, read or derived. About a twentieth of a core. */
const BUSY_RATE = 400;
const MEMORY_MS = 5000;
/** A backlog of this many is load at once. */
const BUSY_BACKLOG = 400;

/** Tells whether the monitor has so much to do that doing it later, and so fewer times, is worth the delay. */
export class Load {
  #spans = 0;
  #atMs = 0;

  add(spans: number): void {
    this.#spans += spans;
  }

  isHigh(nowMs: number, backlog: number): boolean {
    this.#spans *= Math.exp(-Math.abs(nowMs - this.#atMs) / MEMORY_MS);
    this.#atMs = nowMs;
    return backlog >= BUSY_BACKLOG || this.#spans >= (BUSY_RATE * MEMORY_MS) / 1000;
  }
}
