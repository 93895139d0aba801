/** More than this in one round is a fleet. Fewer cost too little to be worth any delay. */
const CROWD = 3;

/** A fleet's heartbeats and metrics come all day. They go on in rounds, to share a wake-up of the writer and a commit. */
export class Rounds {
  #waiting: (() => void)[] = [];
  #arrivals = 0;
  #isCrowded = false;

  /** Resolves when the request may go on, with the time for which it was held. */
  join(): Promise<number> | number {
    this.#arrivals++;
    if (!this.#isCrowded) return 0;
    const sinceMs = performance.now();
    return new Promise((resolve) => this.#waiting.push(() => resolve(Math.floor(performance.now() - sinceMs))));
  }

  /** Call it whenever the writer has a commit to make anyway. */
  release(): void {
    for (const goOn of this.#waiting.splice(0)) goOn();
  }

  endRound(): void {
    this.#isCrowded = this.#arrivals > CROWD;
    this.#arrivals = 0;
    this.release();
  }
}
