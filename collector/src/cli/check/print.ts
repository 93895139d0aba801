import type { Conversation } from '../../api/schemas/conversations.js';
import { conversationOf } from '../../format/causes.js';
import { formatCount } from '../../format/quantities.js';
import type { Screen } from '../../terminal/screen.js';
import { bold, green, pad, red, type Text, yellow } from '../../terminal/text.js';
import { printTree } from '../../terminal/views/conversation.js';
import { printFinding, printPointer } from '../../terminal/views/findings.js';
import { faultsOf, type Outcome, type Report } from './verdict.js';

const SIGNS: Record<Outcome, Text> = { passed: green('✓'), failed: red('✗'), unchecked: yellow('?') };
const VERDICTS: Record<Outcome, Text> = {
  passed: green('Passed.'),
  failed: red('Failed.'),
  unchecked: yellow('Could not check.'),
};

const LONGEST_TREE = 30;

/** `gone` are conversations that cannot be looked up afterwards, and so are drawn here. */
export function printReport(screen: Screen, { outcome, checks, findings }: Report, gone?: Conversation[]): void {
  const drawn = new Set<string>();
  for (const [first, ...others] of faultsOf(findings)) {
    printFinding(screen, first, [
      others.length > 0 && `${formatCount(others.length + 1)} times`,
      first.causeId && 'a consequence',
    ]);
    const id = conversationOf(first);
    const conversation = gone?.find((one) => one.id === id && one.calls.length <= LONGEST_TREE);
    if (id && !gone) printPointer(screen, id);
    screen.line();
    if (!conversation || drawn.has(conversation.id)) continue;
    drawn.add(conversation.id);
    printTree(screen, conversation, 'calls');
    screen.line();
  }
  for (const check of checks) screen.paragraph(check.message, [SIGNS[check.outcome], ' ', pad(check.name, 12)]);
  screen.line();
  screen.line(bold(VERDICTS[outcome]));
}
