import type { Main } from './hub.js';
import { type Lifecycle, Thread } from './thread.js';

const RESTART_MS = 500;

/** A worker that is started again as soon as it dies, since the monitor and the alerts cannot wait for a request. */
export class KeptThread<Functions extends Lifecycle> extends Thread<Functions> {
  readonly #main: Main;
  #restart: NodeJS.Timeout | undefined;

  constructor(script: URL, settings: () => Parameters<Functions['open']>[0], main: Main) {
    super(script, { settings, offered: main, onDeath: (reason) => this.#revive(reason) });
    this.#main = main;
  }

  /** Starts it, and goes on trying if that fails. */
  keep(): Promise<void> {
    return this.start().then(
      () => this.#main.noteFault(null),
      (error: Error) => this.#revive(error.message),
    );
  }

  #revive(reason: string): void {
    if (this.isClosed) return;
    this.#main.noteFault(reason);
    clearTimeout(this.#restart);
    this.#restart = setTimeout(() => this.keep(), RESTART_MS).unref();
  }
}
