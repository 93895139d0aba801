import type { Screen } from './screen.js';
import { render, truncate } from './text.js';

const EVERY_MS = { terminal: 100, log: 5000 };

/** A line on standard error that is rewritten in a terminal, and repeated now and then in a log. */
export class ProgressLine {
  readonly #screen: Screen;
  #shownMs = Number.NEGATIVE_INFINITY;

  constructor(errors: Screen) {
    this.#screen = errors;
  }

  /** A milestone is shown however soon it comes. */
  show(line: string, isMilestone = false): void {
    const { isTTY } = process.stderr;
    if (!isMilestone && performance.now() - this.#shownMs < EVERY_MS[isTTY ? 'terminal' : 'log']) return;
    this.#shownMs = performance.now();
    if (isTTY) process.stderr.write(`\r${render(truncate(line, this.#screen.width - 1))}\x1b[K`);
    else this.#screen.line(line);
  }

  clear(): void {
    if (process.stderr.isTTY && this.#shownMs >= 0) process.stderr.write('\r\x1b[K');
  }
}
