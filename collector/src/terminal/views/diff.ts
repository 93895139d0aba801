import { diffWordsWithSpace } from 'diff';
import type { Diff, DiffCall, DiffRow } from '../../api/schemas/diff.js';
import { describeParting, fromFirstDifference } from '../../format/differences.js';
import { formatCount, formatDuration, NONE, plural } from '../../format/quantities.js';
import type { Screen } from '../screen.js';
import { bold, cyan, dim, green, inverse, red, type Text, truncate, yellow } from '../text.js';
import { figuresOf, nameOf, outcomeOf, routeOf, shortId, squeezed, statusOf } from './labels.js';

const CONTEXT_LENGTH = 24;
const BRIEF_COLUMNS = 240;
/** Marking the words that differ takes time with the square of their number. */
const MOST_EDITS = 300;

export function printDiff(screen: Screen, diff: Diff, { full = false } = {}): void {
  for (const side of ['a', 'b'] as const) {
    const { id, status } = diff[side];
    screen.paragraph([cyan(shortId(id)), '  ', statusOf(status), '  ', figuresOf(diff[side])], LEADS[side]);
  }
  screen.line();
  printVerdict(screen, diff);
  screen.line();
  for (const [index, row] of diff.rows.entries()) printRow(screen, row, index === diff.firstDifference?.row, full);
  if (diff.findings.length > 0) screen.line();
  for (const { kind, agent, a, b } of diff.findings) {
    const [sign, where] = a && b ? ['  ', 'in both'] : a ? [red('- '), 'only in A'] : [green('+ '), 'only in B'];
    screen.paragraph([bold(kind), agent !== null && [' in ', bold(nameOf(agent))], '  ', dim(where)], sign);
    screen.paragraph((b ?? a)?.summary, '  ');
  }
}

const LEADS = { a: bold(red('A ')), b: bold(green('B ')) };

function printVerdict(screen: Screen, diff: Diff): void {
  const { same, firstDifference: first, firstOutcomeDifference: outcome } = diff;
  if (!first) {
    const verdict = same ? green('The same calls, states, text and findings.') : 'The same calls, states and text.';
    screen.paragraph(verdict);
    return;
  }
  screen.paragraph([bold('They first part: '), describeParting(diff, first), '.']);
  if (!outcome) screen.paragraph('Their calls and states are the same.');
  else if (outcome.row !== first.row || outcome.change !== first.change) {
    screen.paragraph([bold('Beyond text: '), describeParting(diff, outcome), '.']);
  }
}

function printRow(screen: Screen, { depth, a, b, changes }: DiffRow, isFirst: boolean, full: boolean): void {
  const call = (a ?? b) as DiffCall;
  const indent = '  '.repeat(Math.min(depth, Math.floor(screen.width / 8), 30));
  const differs = changes.some((change) => change !== 'time' && change !== 'tokens');
  const sign = !b ? red('- ') : !a ? green('+ ') : differs ? yellow('~ ') : '  ';
  const both = (show: (side: DiffCall) => Text): Text => a && b && [show(a), dim(' ⇒ '), show(b)];
  const time = ({ durationMs }: DiffCall): string => formatDuration(durationMs);
  const heading = [
    routeOf(call),
    a && b && a.callee !== b.callee && dim('(B: ', nameOf(b.callee), ')'),
    dim(call.method),
    changes.includes('state') || changes.includes('error') ? both(outcomeOf) : outcomeOf(call),
    changes.includes('time') ? yellow(both(time)) : call.durationMs !== null && dim(time(call)),
    changes.includes('tokens') && [both(({ tokens }) => (tokens === null ? NONE : formatCount(tokens))), ' tokens'],
    !(a && b) && call.tokens !== null && dim(plural(call.tokens, 'token')),
    changes.includes('order') && yellow('earlier in B'),
    isFirst && bold(yellow('◀ first difference')),
  ];
  screen.items(heading, [sign, indent], `    ${indent}`);

  const room = full
    ? Number.POSITIVE_INFINITY
    : Math.max(16, Math.min(BRIEF_COLUMNS, screen.width - indent.length - 8));
  const say = (side: 'a' | 'b', sign: string, text: Text): void =>
    screen.paragraph(truncate(text, room), [`    ${indent}`, LEADS[side], dim(sign, ' ')]);
  if (!a || !b) {
    if (call.request) say(a ? 'a' : 'b', '›', squeezed(call.request));
    if (call.error?.message) say(a ? 'a' : 'b', '!', squeezed(call.error.message));
    return;
  }
  const texts = [
    changes.includes('request') && (['›', a.request, b.request] as const),
    changes.includes('reply') && (['‹', a.reply, b.reply] as const),
    changes.includes('error') && (['!', a.error?.message ?? '', b.error?.message ?? ''] as const),
  ];
  for (const [sign, before, after] of texts.filter((text) => text !== false)) {
    // White space may be all that differs.
    const plain = squeezed(before) === squeezed(after) ? (text: string) => JSON.stringify(text) : squeezed;
    const context = full ? Number.POSITIVE_INFINITY : CONTEXT_LENGTH;
    const [left, right] = marked(...fromFirstDifference(plain(before), plain(after), context));
    if (before) say('a', sign, left);
    if (after) say('b', sign, right);
  }
}

/** Where the texts are alike, the words that differ stand out. */
function marked(before: string, after: string): [Text, Text] {
  const pieces = diffWordsWithSpace(before, after, { maxEditLength: MOST_EDITS }) ?? [];
  const shared = pieces.reduce((sum, { added, removed, value }) => sum + (added || removed ? 0 : value.length), 0);
  if (shared < Math.max(before.length, after.length) / 2) return [before, after];
  return [
    pieces.map(({ added, removed, value }) => !added && (removed ? red(inverse(value)) : value)),
    pieces.map(({ added, removed, value }) => !removed && (added ? green(inverse(value)) : value)),
  ];
}
