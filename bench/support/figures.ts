/** Statistics, and Markdown that is ready to paste. */

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export const percentile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? Number.NaN;

/** NaN when there are no values, so that a figure which was not measured meets no target. */
export const median = (values: number[]) => (percentile(values, 0.5) + percentile(values, 0.5 + 1e-9)) / 2;

export const NOT_RUN = 'not run';

/** To three significant digits. */
export const rounded = (value: number) =>
  Number.isNaN(value) ? NOT_RUN : value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

export const whole = (value: number) => value.toLocaleString('en-US');

const withUnit = (value: number, unit: string) => rounded(value) + (Number.isNaN(value) ? '' : unit);

/** The median, and the least and the greatest. */
export function spread(values: number[]): string {
  const [least, greatest] = [Math.min(...values), Math.max(...values)].map(rounded);
  return rounded(median(values)) + (values.length > 1 && least !== greatest ? ` (${least}–${greatest})` : '');
}

export function tableOf(head: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.join(' | ')} |`;
  return [line(head), `|${'---|'.repeat(head.length)}`, ...rows.map(line)].join('\n');
}

export function printTable(head: string[], rows: string[][]): void {
  console.log(`${tableOf(head, rows)}\n`);
}

export interface Target {
  what: string;
  figure: number;
  unit: string;
  bound: 'at least' | 'at most' | 'under';
  limit: number;
}

function verdictOf({ figure, bound, limit }: Target): string {
  if (Number.isNaN(figure)) return NOT_RUN;
  return { 'at least': figure >= limit, 'at most': figure <= limit, under: figure < limit }[bound] ? 'met' : 'missed';
}

export function printTargets(targets: Target[]): void {
  printTable(
    ['What', 'Measured', 'Target', 'Result'],
    targets.map((target) => {
      const { what, figure, unit, bound, limit } = target;
      return [what, withUnit(figure, unit), `${bound} ${limit}${unit}`, verdictOf(target)];
    }),
  );
}
