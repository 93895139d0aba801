import type { Conversation, ConversationSummary } from '../../api/schemas/conversations.js';
import { type Branch, exchangesOf, isRoutineCardFetch, resultsOf, treeOf } from '../../format/exchanges.js';
import { inert } from '../../format/inert.js';
import { formatCount, formatDuration, NONE, plural } from '../../format/quantities.js';
import { formatCost, formatTokens } from '../../format/usage.js';
import { groupBy, unique } from '../../model/collections.js';
import type { Screen } from '../screen.js';
import { bold, cyan, dim, inverse, joined, red, type Text, truncate, yellow } from '../text.js';
import { printDiagnosis } from './findings.js';
import { figuresOf, outcomeOf, routeOf, shortId, squeezed, statusOf, timeOf } from './labels.js';

export function printConversations(screen: Screen, items: ConversationSummary[]): void {
  const about = ({ snippet, title, agents }: ConversationSummary): Text => {
    if (snippet) return snippet.map(({ text, match }) => (match ? inverse(text) : text));
    return squeezed(title) || dim(agents.join(', '));
  };
  const hasUsage = items.some(({ usage }) => usage.modelCalls > 0);
  screen.table(items, [
    { title: 'ID', cell: ({ id }) => cyan(shortId(id)) },
    { title: 'STARTED', cell: ({ startedAt }) => timeOf(startedAt), drop: 7 },
    { title: 'STATUS', cell: ({ status }) => statusOf(status) },
    { title: 'TOOK', cell: ({ durationMs }) => formatDuration(durationMs), alignRight: true, drop: 6 },
    { title: 'CALLS', cell: ({ callCount }) => formatCount(callCount), alignRight: true, drop: 5 },
    {
      title: 'ERRORS',
      cell: ({ errorCount }) => (errorCount > 0 ? red(formatCount(errorCount)) : dim(NONE)),
      ...{ alignRight: true, drop: 4 },
    },
    hasUsage && { title: 'TOKENS', cell: ({ usage }) => formatTokens(usage), alignRight: true, drop: 1 },
    hasUsage && { title: 'COST', cell: ({ usage }) => formatCost(usage), alignRight: true, drop: 2 },
    { title: 'AGENTS', cell: ({ agents }) => agents.join(', '), least: 24, drop: 3 },
    { title: 'MESSAGE', cell: (item) => [item.findingKinds.map((kind) => red(`[${kind}] `)), about(item)], least: 32 },
  ]);
}

/** `calls` has no messages; `brief` has the start of each; `full` leaves out nothing. */
export type Detail = 'calls' | 'brief' | 'full';

export function printConversation(screen: Screen, conversation: Conversation, detail: Detail): void {
  screen.paragraph([bold(conversation.id), '  ', statusOf(conversation.status)]);
  screen.paragraph(figuresOf(conversation));
  if (conversation.replayOf) screen.paragraph(['A replay of ', cyan(shortId(conversation.replayOf))]);
  screen.line();
  printDiagnosis(screen, conversation.findings);
  printTree(screen, conversation, detail);
  if (detail === 'calls') return;
  const { coverage } = conversation;
  if (coverage.length > 0 || detail === 'brief') screen.line();
  for (const { agent, note } of coverage) screen.paragraph(dim(agent, ': ', note), yellow('i '));
  if (detail === 'brief')
    screen.paragraph(dim('--full adds whole messages, progress, and every poll and card request.'));
}

const BRIEF_REPLIES = 3;
const BRIEF_COLUMNS = 240;

/** Prints itself after `lead`, and any further lines after `indent`. */
type Entry = (lead: string, indent: string) => void;

export function printTree(screen: Screen, conversation: Conversation, detail: Detail): void {
  const isFull = detail === 'full';
  // The first piece of evidence is where a fault showed.
  const marks = groupBy(conversation.findings, ({ evidence, muted }) => (muted ? undefined : evidence[0]?.callId));
  const runs = conversation.innerAgents.flatMap(({ name, runs }) => runs.map((run) => ({ ...run, name })));
  const innerRuns = groupBy(
    runs.sort((a, b) => a.offsetMs - b.offsetMs),
    ({ callId }) => callId,
  );
  const all = exchangesOf(conversation);
  const telling = all.filter((one) => !isRoutineCardFetch(one) || marks.has(one.id) || one.call?.notes.length);
  const shown = isFull || telling.length === 0 ? all : telling;
  const widestMargin = Math.min(80, 2 * Math.floor(screen.width / 6));
  const margin = (rails: string): Text =>
    dim(rails.length > widestMargin ? `⋮ ${rails.slice(2 - widestMargin)}` : rails);

  const words =
    (sign: Text, text: string, style = (line: Text): Text => line): Entry =>
    (lead, indent) => {
      const room = Math.min(BRIEF_COLUMNS, 2 * (screen.width - Math.min(lead.length, widestMargin)) - 24);
      const lines = isFull ? inert(text).split('\n') : [truncate(squeezed(text), Math.max(16, room))];
      for (const [index, line] of lines.entries()) {
        const further = [margin(indent), '  '];
        screen.paragraph(style(line), index === 0 ? [margin(lead), sign, ' '] : further, further);
      }
    };

  function entriesOf(branch: Branch): Entry[] {
    const { request, children, call, failed } = branch;
    const replies = isFull ? branch.replies : resultsOf(branch);
    const { error, exception, work = [], notes = [] } = call ?? {};
    const kept = isFull ? replies : replies.slice(-BRIEF_REPLIES);
    const said = [
      kept.length < replies.length && words(dim('‹'), plural(replies.length - kept.length, 'earlier message'), dim),
      ...kept.map(({ name, text }) => words(failed ? red('‹') : cyan('‹'), name ? `[${name}] ${text}` : text)),
    ];
    const inner = (innerRuns.get(branch.id) ?? []).map(
      ({ name, error, open }) => `${name}${error ? ` (${error.type})` : open ? ' (running)' : ''}`,
    );
    const thrown = exception && ((isFull && exception.stack) || `${exception.type}: ${exception.message}`);
    return [
      detail !== 'calls' && request && words(cyan('›'), request),
      inner.length > 0 && words(dim('∙'), `inside: ${inner.join(', ')}`, dim),
      ...children.map(entryOf),
      ...work.map(({ target, startedAt }) => words(cyan('…'), `${target}, since ${timeOf(startedAt)}`, dim)),
      ...(detail === 'calls' ? [] : said),
      thrown && words(red('!'), thrown, red),
      error?.message && words(red('!'), error.message, red),
      ...(detail === 'calls' ? [] : notes).map(({ summary, fix }) =>
        words(yellow('i'), isFull ? `${summary} ${fix}` : summary, dim),
      ),
    ].filter((entry) => typeof entry === 'function');
  }

  function entryOf(branch: Branch): Entry {
    const { ids, method, durationMs, tokens, call } = branch;
    const kinds = unique(ids.flatMap((id) => marks.get(id) ?? []).map(({ kind }) => kind));
    const facts = joined([
      durationMs === null ? branch.open && `since ${timeOf(branch.startMs)}` : formatDuration(durationMs),
      tokens !== null && plural(tokens, 'token'),
      Boolean(call?.retryOf) && 'retry',
      isFull && call?.taskId && `task ${call.taskId}`,
    ]);
    const heading = [
      routeOf(branch),
      dim(method, ids.length > 1 && ` ×${ids.length}`),
      outcomeOf(branch),
      dim(facts),
      kinds.length > 0 && red(bold('◀ ', kinds.join(', '))),
    ];
    return (lead, indent) => {
      const entries = entriesOf(branch);
      const below = entries.length > 0 ? '│ ' : '  ';
      screen.items(heading, [margin(lead), branch.failed ? red('● ') : '● '], margin(indent + below));
      for (const [index, entry] of entries.entries()) {
        const isLast = index === entries.length - 1;
        entry(indent + (isLast ? '└─' : '├─'), indent + (isLast ? '  ' : '│ '));
      }
    };
  }

  for (const branch of treeOf(shown, { fold: !isFull })) entryOf(branch)('', '');
}
