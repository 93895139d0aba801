import wrapAnsi from 'wrap-ansi';
import { inertJson } from '../format/inert.js';
import { dim, pad, render, type Text, truncate, widthOf } from './text.js';

export interface Stream {
  write(text: string): unknown;
  isTTY?: boolean;
  columns?: number;
}

export interface Column<Row> {
  title: string;
  cell(row: Row): Text;
  alignRight?: boolean;
  /** It may be cut down to this many columns. */
  least?: number;
  /** Where there is still no room, columns are left out in this order, from 1. */
  drop?: number;
}

const NARROWEST = 20;
const GAP = '  ';

/** The one way to the terminal. All that passes through is made inert, and fitted to the width. */
export class Screen {
  readonly #stream: Stream;
  readonly #environment: NodeJS.ProcessEnv;
  readonly inColour: boolean;

  constructor(stream: Stream = process.stdout, environment = process.env) {
    this.#stream = stream;
    this.#environment = environment;
    const { NO_COLOR, FORCE_COLOR, TERM } = environment;
    const isWanted = FORCE_COLOR ? !/^(0|false)$/.test(FORCE_COLOR) : stream.isTTY === true && TERM !== 'dumb';
    this.inColour = isWanted && !NO_COLOR;
  }

  /** A pipe has no end to its lines, unless COLUMNS gives one. */
  get width(): number {
    const columns = Number.parseInt(this.#environment.COLUMNS ?? '', 10) || this.#stream.columns;
    return Math.max(NARROWEST, columns || Number.POSITIVE_INFINITY);
  }

  json(value: unknown): void {
    this.#stream.write(`${inertJson(value, 2)}\n`);
  }

  jsonLine(value: unknown): void {
    this.#stream.write(`${inertJson(value)}\n`);
  }

  /** Cut at the width. */
  line(...text: Text[]): void {
    this.#write(render(truncate(text, this.width), this.inColour));
  }

  /** Wrapped at the width, with `lead` before its first line and `indent`, or as many spaces, before the others. */
  paragraph(text: Text, lead: Text = '', indent: Text = ' '.repeat(widthOf(lead))): void {
    const margin = Math.min(widthOf(lead), this.width / 2) | 0;
    const rendered = render(text, this.inColour);
    const lines = Number.isFinite(this.width) ? wrapAnsi(rendered, this.width - margin, { hard: true }) : rendered;
    for (const [index, line] of lines.split('\n').entries()) {
      this.#write(render(truncate(index === 0 ? lead : indent, margin), this.inColour) + line);
    }
  }

  /** Side by side. One that does not fit goes whole to the next line, after `indent`. */
  items(items: Text[], lead: Text, indent: Text): void {
    let line: Text[] = [lead];
    for (const item of items.filter((one) => widthOf(one) > 0)) {
      if (line.length > 1 && widthOf([line, GAP, item]) > this.width) {
        this.line(line);
        line = [indent];
      }
      line.push([line.length > 1 && GAP, item]);
    }
    this.line(line);
  }

  table<Row>(rows: Row[], offered: (Column<Row> | false)[]): void {
    const columns = offered.filter((column) => column !== false);
    let laid = columns.map((column) => {
      const cells = [dim(column.title), ...rows.map((row) => truncate(column.cell(row), this.width))];
      const width = cells.reduce((widest: number, cell) => Math.max(widest, widthOf(cell)), 0);
      return { ...column, cells, width, least: Math.min(width, column.least ?? width) };
    });
    const excess = (key: 'width' | 'least'): number =>
      laid.reduce((sum, column) => sum + column[key] + GAP.length, -GAP.length) - this.width;
    for (let drop = 1; drop <= offered.length && excess('least') > 0; drop++) {
      laid = laid.filter((column) => column.drop !== drop);
    }
    while (excess('width') > 0) {
      const [slackest] = laid
        .filter(({ width, least }) => width > least)
        .sort((a, b) => b.width / b.least - a.width / a.least);
      if (!slackest) break;
      slackest.width--;
    }
    for (let index = 0; index <= rows.length; index++) {
      this.line(
        laid.map(({ cells, width, alignRight }, position) => [
          position > 0 && GAP,
          pad(truncate(cells[index], width), width, alignRight ? 'left' : 'right'),
        ]),
      );
    }
  }

  #write(line: string): void {
    this.#stream.write(`${line.trimEnd()}\n`);
  }
}
