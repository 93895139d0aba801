import type { Finding, FindingGroup } from '../../api/schemas/findings.js';
import { causesOf, conversationOf } from '../../format/causes.js';
import { formatCount } from '../../format/quantities.js';
import type { Screen } from '../screen.js';
import { bold, cyan, dim, green, joined, red, type Text, yellow } from '../text.js';
import { nameOf, shortId, timeOf } from './labels.js';

export function titleOf({ kind, agent, status, confidence, muted }: Finding): Text {
  const style = muted || status === 'withdrawn' ? dim : confidence === 'confirmed' ? red : yellow;
  return [style(confidence === 'confirmed' ? '✗ ' : '? ', bold(kind)), agent !== null && [' in ', bold(nameOf(agent))]];
}

export function printFinding(screen: Screen, finding: Finding, facts: Text[] = []): void {
  const { status, confidence, muted, summary, fix, intervention } = finding;
  const standing = [confidence === 'suspected' && 'suspected', status, muted && 'muted'];
  screen.paragraph([titleOf(finding), '  ', dim(joined([...standing, ...facts]))], '', '');
  screen.paragraph(summary, '  ');
  if (intervention) screen.paragraph(`It was broken by aborting a call of ${intervention.agent}'s.`, '  ');
  screen.paragraph(fix, ['  ', green('Fix'), ' ']);
}

/** Each cause, with what it led to beneath it. Each is followed by an empty line. */
export function printDiagnosis(screen: Screen, findings: Finding[]): void {
  for (const { finding, consequences } of causesOf(findings)) {
    printFinding(screen, finding);
    for (const consequence of consequences) {
      screen.paragraph([dim('led to '), bold(consequence.kind), ': ', consequence.summary], dim('  ↳ '));
    }
    screen.line();
  }
}

/** With the conversation to look at for each. */
export function printFindingGroups(screen: Screen, groups: (Finding & Partial<FindingGroup>)[]): void {
  for (const [index, group] of groups.entries()) {
    const { count = 1, lastAt = group.raisedAt, causeId } = group;
    const conversationId = conversationOf(group);
    if (index > 0) screen.line();
    printFinding(screen, group, [
      count > 1 && `${formatCount(count)} times`,
      timeOf(lastAt),
      causeId && 'a consequence',
    ]);
    if (conversationId) printPointer(screen, conversationId);
  }
}

export function printPointer(screen: Screen, conversationId: string): void {
  screen.paragraph(['a2ascope show ', cyan(shortId(conversationId))], ['  ', green('See'), ' ']);
}
