import { conversationOf } from '../../format/causes.js';
import { inertLine } from '../../format/inert.js';
import { plural } from '../../format/quantities.js';
import { faultsOf, type Outcome, type Report } from './verdict.js';

const TITLES: Record<Outcome, string> = { passed: 'passed', failed: 'failed', unchecked: 'could not check' };
const SIGNS: Record<Outcome, string> = { passed: '✅', failed: '❌', unchecked: '⚠️' };
/** A comment on a pull request may hold about 65,000 characters. */
const LISTED_FAULTS = 40;

export function toMarkdown({ outcome, checks, findings }: Report): string {
  const faults = faultsOf(findings);
  const sections = faults.slice(0, LISTED_FAULTS).map(([first, ...others]) => {
    const conversationId = conversationOf(first);
    const facts = [
      first.confidence === 'confirmed' ? 'Confirmed' : 'Suspected',
      others.length > 0 && `seen ${plural(others.length + 1, 'time')}`,
      conversationId && `in conversation \`${conversationId}\``,
    ];
    return [
      `### ${first.kind}${first.agent === null ? '' : ` in ${asText(first.agent)}`}`,
      asText(first.summary),
      `**Fix:** ${asText(first.fix)}`,
      `${facts.filter(Boolean).join(', ')}.`,
    ].join('\n\n');
  });
  const rows = checks.map(({ name, outcome, message }) => `| ${SIGNS[outcome]} | ${name} | ${asText(message)} |`);
  const blocks = [
    `## ${SIGNS[outcome]} a2ascope ${TITLES[outcome]}`,
    ['| | Check | Result |', '|---|---|---|', ...rows].join('\n'),
    ...sections,
    faults.length > LISTED_FAULTS && `And ${plural(faults.length - LISTED_FAULTS, 'more fault')}.`,
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

/** GitHub makes a link, a mention, an emoji or a formula of these words, escaped or not, but not in a code span. */
const LIVE_WORD = /@|#\d|:\/\/|www\.|:[\w+-]+:|\$.*\$/i;

/** No markup can come of it, at the start of a line or in a table. */
function asText(text: string): string {
  return inertLine(text)
    .trim()
    .split(/ +/)
    .map((word, index) => {
      // These could end the span or the table's cell.
      if (LIVE_WORD.test(word)) return `\`${word.replace(/[`|\\]/g, '\ufffd')}\``;
      const escaped = word.replace(/[\\`*_[\]<>&|~#$]/g, '\\$&');
      return index === 0 ? escaped.replace(/^[-+=]/, '\\$&').replace(/^(\d+)([.)])$/, '$1\\$2') : escaped;
    })
    .join(' ');
}
