/** Styles travel beside the text and not in it, so that every string can be made inert on its way out. */

import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { inertLine } from '../format/inert.js';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan' | 'inverse';

/** Part of one line. What is false, null or undefined is left out. */
export type Text = string | { style: Style; text: Text } | Text[] | false | null | undefined;

const styled =
  (style: Style) =>
  (...text: Text[]): Text => ({ style, text });

export const bold = styled('bold');
export const dim = styled('dim');
export const red = styled('red');
export const green = styled('green');
export const yellow = styled('yellow');
export const cyan = styled('cyan');
export const inverse = styled('inverse');

export function joined(items: Text[], separator: Text = dim(' · ')): Text {
  return items.filter(Boolean).flatMap((item, index) => (index === 0 ? [item] : [separator, item]));
}

interface Piece {
  text: string;
  styles: Style[];
}

function piecesOf(text: Text, styles: Style[] = []): Piece[] {
  if (!text) return [];
  if (typeof text === 'string') return [{ text: inertLine(text), styles }];
  if (Array.isArray(text)) return text.flatMap((item) => piecesOf(item, styles));
  return piecesOf(text.text, [...styles, text.style]);
}

export function render(text: Text, inColour = false): string {
  const paint = (painted: string, style: Style): string => styleText(style, painted, { validateStream: false });
  return piecesOf(text)
    .map((piece) => (inColour ? piece.styles.reduce(paint, piece.text) : piece.text))
    .join('');
}

/** In columns, of which a Chinese character or an emoji takes two. */
export function widthOf(text: Text): number {
  return stringWidth(render(text));
}

/** The most code units that are allowed for each column. It bounds the work on a long text, or one of marks alone. */
const UNITS_PER_COLUMN = 16;

/** Ends in `…` if it had to be cut. */
export function truncate(text: Text, columns: number): Text {
  const plain = render(text);
  if (plain.length <= columns * UNITS_PER_COLUMN && stringWidth(plain) <= columns) return text;
  const kept: Text[] = [];
  let left = columns - 1;
  for (const piece of piecesOf(text)) {
    let start = '';
    for (const { segment } of new Intl.Segmenter().segment(piece.text.slice(0, columns * UNITS_PER_COLUMN))) {
      left -= stringWidth(segment);
      if (left < 0) break;
      start += segment;
    }
    const isLast = start !== piece.text;
    kept.push(piece.styles.reduce<Text>((inner, style) => ({ style, text: inner }), isLast ? `${start}…` : start));
    if (isLast) break;
  }
  return kept;
}

export function pad(text: Text, columns: number, side: 'left' | 'right' = 'right'): Text {
  const spaces = ' '.repeat(Math.max(0, columns - widthOf(text)));
  return side === 'right' ? [text, spaces] : [spaces, text];
}
