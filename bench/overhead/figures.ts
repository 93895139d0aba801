/** Samples to medians, and medians to verdicts and Markdown. */

import { median, tableOf } from '../support/figures.js';
import type { Setup } from './setups.js';

/** The median, with the least and the greatest. */
function spread(values: number[], digits: number): string {
  const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)].map((value) =>
    value.toFixed(digits),
  );
  return values.length > 1 ? `${middle} (${least} to ${most})` : String(middle);
}

/** One figure, with a sample from each round for each setup. */
export class Figure {
  readonly name: string;
  readonly digits: number;
  readonly #samples = new Map<Setup, number[]>();

  constructor(name: string, digits: number) {
    this.name = name;
    this.digits = digits;
  }

  get setups(): Setup[] {
    return [...this.#samples.keys()];
  }

  add(setup: Setup, value: number): void {
    this.#samples.set(setup, [...(this.#samples.get(setup) ?? []), value]);
  }

  /** What a setup added to the bare agent of the same round. */
  added(setup: Setup): number[] {
    const bare = [...this.#samples].find(([{ role }]) => role === 'bare')?.[1] ?? [];
    return (this.#samples.get(setup) ?? []).map((value, round) => value - Number(bare[round]));
  }

  cell(setup: Setup): string {
    const own = this.#samples.get(setup);
    if (!own) return '';
    if (setup.role === 'bare') return spread(own, this.digits);
    const added = this.added(setup);
    return `${median(added) >= 0 ? '+' : ''}${spread(added, this.digits)}`;
  }

  /** The most that any setup of this role adds. */
  worst(role: Setup['role']): number {
    return Math.max(...this.setups.filter((setup) => setup.role === role).map((setup) => median(this.added(setup))));
  }
}

export interface Row {
  figure: Figure;
  /** What a2ascope may add: no more than stock does, or less than a number. */
  target?: 'stock' | number;
}

export function isMet({ figure, target }: Row): boolean {
  const ours = figure.worst('a2ascope');
  return target === undefined || (target === 'stock' ? ours <= figure.worst('stock') : ours < target);
}

export function render(title: string, setups: Setup[], rows: Row[]): string {
  const shown = setups.filter((setup) => rows.some(({ figure }) => figure.setups.includes(setup)));
  const verdict = (row: Row) => {
    if (row.target === undefined) return '';
    return `${row.target === 'stock' ? 'at most stock' : `under ${row.target}`}: ${isMet(row) ? 'met' : '**missed**'}`;
  };
  return tableOf(
    [title, ...shown.map(({ label }) => label), 'Target'],
    rows.map((row) => [row.figure.name, ...shown.map((setup) => row.figure.cell(setup)), verdict(row)]),
  );
}
