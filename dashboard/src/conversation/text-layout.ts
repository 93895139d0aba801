const OPENING = { characters: 1400, lines: 18 };
const BEFORE_MATCH = 200;
const BLOCK_CHARACTERS = 4000;

/** The parser's time grows with the square of nesting, and of brackets and stars that never close. */
const MARKDOWN_LIMITS = { characters: 30_000, marks: 2000 };
const DEEP_NESTING = /^(?:[>*+\-\d.) \t]){80}/m;
const MARKDOWN_SIGNS = /[*`|[~]|^ {0,3}(?:[#>+-]|\d{1,9}[.)] )|(?:^|\s)_|https?:\/\//m;

export function isMarkdown(text: string): boolean {
  if (text.length > MARKDOWN_LIMITS.characters || !MARKDOWN_SIGNS.test(text)) return false;
  return (text.match(/[*_[\]~]/g)?.length ?? 0) <= MARKDOWN_LIMITS.marks && !DEEP_NESTING.test(text);
}

/** What shows of a long text until it is opened: its start, or the passage around a match that lies beyond that. */
export function windowOf(text: string, matchAt: number): { start: number; end: number } {
  const lengthFrom = (start: number) =>
    text
      .slice(start, start + OPENING.characters)
      .split('\n', OPENING.lines)
      .join('\n').length;
  const opening = lengthFrom(0);
  if (opening >= text.trimEnd().length) return { start: 0, end: text.length };
  if (matchAt < opening - BEFORE_MATCH / 4) return { start: 0, end: opening };
  const before = text.slice(Math.max(0, matchAt - BEFORE_MATCH), Math.max(0, matchAt));
  const start = Math.max(0, matchAt - before.split('\n').slice(-3).join('\n').length);
  return { start, end: start + lengthFrom(start) };
}

/** Pieces that a browser can lay out one at a time, ending at a line's or a word's end where there is one. */
export function blocksOf(text: string): { start: number; text: string }[] {
  const blocks = [];
  for (let start = 0; start < text.length; ) {
    let block = text.slice(start, start + BLOCK_CHARACTERS);
    if (start + block.length < text.length) {
      const whole = /[\ud800-\udbff]$/.test(block) ? block.length - 1 : block.length;
      block = block.slice(0, block.lastIndexOf('\n') + 1 || block.lastIndexOf(' ') + 1 || whole);
    }
    blocks.push({ start, text: block });
    start += block.length;
  }
  return blocks;
}
