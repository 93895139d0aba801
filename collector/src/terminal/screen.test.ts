import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { inertJson } from '../format/inert.js';
import { Screen } from './screen.js';
import { bold, red, render, truncate } from './text.js';

function capture(stream: object, environment: object, draw: (screen: Screen) => void): string {
  let output = '';
  draw(new Screen({ write: (text) => (output += text), ...stream }, environment));
  return output;
}

const PIECES = [
  'a',
  'word ',
  ' ',
  '京都',
  '한',
  '👩‍👩‍👧',
  '🇯🇵',
  'e\u0301',
  '\n',
  '\r',
  '\t',
  '\b',
  '\0',
  '\x7f',
  '\u2028',
];
const ESCAPES = ['\x1b[2J', '\x1b]0;title\x07', '\x9b31m', '\u202e', '\u2066', '\ud83d'];
const texts = fc.array(fc.constantFrom(...PIECES, ...ESCAPES), { size: 'medium' }).map((pieces) => pieces.join(''));
const ACTIVE = /[^\P{Cc}\n]|[\p{Bidi_Control}\p{Cs}\u2028\u2029]/u;

test('whatever the text, nothing active is printed and no line is wider than the terminal', () => {
  const property = fc.property(texts, texts, fc.integer({ min: 20, max: 100 }), (one, other, columns) => {
    const draw = (screen: Screen) => {
      screen.line(red(one), other);
      screen.paragraph([bold(one), other], other);
      screen.items([one, red(other)], '● ', '  ');
      screen.table(
        [one, other],
        [
          { title: 'A', cell: red, least: 4 },
          { title: 'B', cell: (text) => text, drop: 1 },
        ],
      );
    };
    const plain = capture({ columns }, {}, draw);
    expect(plain).not.toMatch(ACTIVE);
    const coloured = stripVTControlCharacters(capture({ columns, isTTY: true }, {}, draw));
    expect(coloured).not.toMatch(ACTIVE);
    for (const line of (plain + coloured).split('\n')) expect(stringWidth(line), line).toBeLessThanOrEqual(columns);
  });
  fc.assert(property, { numRuns: 60 });
});

test('JSON is inert too, and loses nothing', () => {
  fc.assert(
    fc.property(texts, (text) => {
      const json = inertJson({ [text]: `${text}\u{e0041}` }, 2);
      expect(json).not.toMatch(ACTIVE);
      expect(json).not.toContain('\u{e0041}');
      expect(JSON.parse(json)).toEqual({ [text]: `${text}\u{e0041}` });
    }),
  );
});

test('a text is cut between characters, and a control in it stays visible', () => {
  expect(render(truncate('京都へ行きます', 8))).toBe('京都へ…');
  expect(render(truncate(['ab', red('👩‍👩‍👧👩‍👩‍👧')], 5))).toBe('ab👩‍👩‍👧…');
  expect(render(truncate('fits', 4))).toBe('fits');
  expect(render('\x1b[2Jgone\nnext')).toBe('␛[2Jgone next');
});

test('a table lines up wide characters, narrows what it may, and then leaves columns out', () => {
  const rows = [
    { name: '京都', calls: '7', said: 'Will I need an umbrella?' },
    { name: 'weather', calls: '120', said: 'No' },
  ];
  const draw = (screen: Screen) =>
    screen.table(rows, [
      { title: 'NAME', cell: ({ name }) => name },
      { title: 'CALLS', cell: ({ calls }) => calls, alignRight: true, drop: 1 },
      { title: 'SAID', cell: ({ said }) => said, least: 10 },
    ]);
  expect(capture({}, {}, draw)).toBe(
    'NAME     CALLS  SAID\n京都         7  Will I need an umbrella?\nweather    120  No\n',
  );
  expect(capture({ columns: 28 }, {}, draw).split('\n')[1]).toBe('京都         7  Will I need…');
  expect(capture({}, { COLUMNS: '22' }, draw).split('\n')[1]).toBe('京都     Will I need …');
});

test.each([
  [{ isTTY: true }, {}, true],
  [{ isTTY: true }, { NO_COLOR: '1' }, false],
  [{ isTTY: true }, { NO_COLOR: '' }, true],
  [{ isTTY: true }, { TERM: 'dumb' }, false],
  [{}, { CI: 'true' }, false],
  [{}, { FORCE_COLOR: '1' }, true],
  [{}, { FORCE_COLOR: '1', NO_COLOR: '1' }, false],
])('colour on %j with %j is %s', (stream, environment, isColoured) => {
  expect(capture(stream, environment, (screen) => screen.line(red('x')))).toBe(
    isColoured ? '\x1b[31mx\x1b[39m\n' : 'x\n',
  );
});
