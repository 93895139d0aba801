/** A report to paste into an issue. All that an agent could have chosen is in code, where it links and pings nothing. */

import type { Conversation } from '../api/schemas/conversations.js';
import type { Finding } from '../api/schemas/findings.js';
import { causesOf } from '../format/causes.js';
import { inert, inertLine } from '../format/inert.js';
import { textOfParts } from '../format/parts.js';
import { formatDuration, plural } from '../format/quantities.js';
import { formatCost, formatTokens } from '../format/usage.js';
import { largest } from '../model/collections.js';
import { mermaidOf } from '../story/mermaid.js';
import { type Moment, momentsOf } from '../story/moments.js';
import { operationOf, outsiderOf, replyError, routineLabel } from '../story/wording.js';

export function markdownOf(conversation: Conversation): string {
  const { id, status, startedAt, durationMs, agents, callCount, usage, findings, replayOf } = conversation;
  const moments = momentsOf(conversation);
  const outsider = outsiderOf(conversation);
  const facts = [
    `Status: **${status}**`,
    `Began at ${startedAt}, and took ${formatDuration(durationMs)} and ${plural(callCount, 'call')}`,
    `Agents: ${agents.map(code).join(', ')}`,
    usage.modelCalls > 0 && `Tokens: ${formatTokens(usage)}. Cost: ${formatCost(usage)}`,
    replayOf && `A replay of ${code(replayOf)}`,
  ];
  const diagnoses = causesOf(findings).flatMap(({ finding, consequences }) => [
    ...diagnosis(finding, '###'),
    ...consequences.flatMap((consequence) => diagnosis(consequence, '#### Which caused')),
  ]);
  return [
    `# Conversation ${code(id)}`,
    facts.flatMap((fact) => (fact ? `- ${fact}` : [])).join('\n'),
    '## Findings',
    ...(diagnoses.length > 0 ? diagnoses : ['None.']),
    '## Sequence',
    block(mermaidOf(moments, outsider), 'mermaid'),
    '## Transcript',
    ...moments.flatMap((moment) => entry(moment, outsider, Date.parse(startedAt))),
  ].join('\n\n');
}

const WRAPPED_LINE = /\S.{0,98}(?=\s|$)|\S+/g;

function diagnosis({ kind, agent, status, confidence, summary, fix }: Finding, heading: string): string[] {
  const wrapped = (text: string): string => inertLine(text).match(WRAPPED_LINE)?.join('\n') ?? '';
  return [
    `${heading} ${kind}${agent === null ? '' : ` in ${code(agent)}`} (${confidence}, ${status})`,
    block(`${wrapped(summary)}\n\n${wrapped(`Fix: ${fix}`)}`),
  ];
}

function entry(moment: Moment, outsider: string, startMs: number): string[] {
  const { kind, at, from, to, states, name, parts, exception, call } = moment;
  const error = replyError(moment);
  const what = [
    kind === 'request' && code(operationOf(moment)),
    kind === 'routine' && routineLabel(moment),
    kind === 'unfinished' && (call?.lost ? 'lost' : 'no reply yet'),
    (kind === 'artifact' || kind === 'message' || kind === 'reply') && kind,
    name && code(name),
    ...states,
    error && code(error.type),
  ];
  const ends = [from, to].map((agent) => (agent === null ? outsider : code(agent))).join(' → ');
  const said = [textOfParts(parts), error?.message, exception && `${exception.type}: ${exception.message}`];
  const text = said.filter(Boolean).join('\n');
  const head = `**+${formatDuration(Date.parse(at) - startMs)}** ${ends}: ${what.filter(Boolean).join(', ')}`;
  return text ? [head, block(text)] : [head];
}

/** Longer than any run of backticks in the text, so that nothing in it can end it. */
function fenceFor(text: string, least: number): string {
  return '`'.repeat(largest([least, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)]));
}

function code(text: string): string {
  const line = inertLine(text).trim() || '?';
  const fence = fenceFor(line, 1);
  return fence.length === 1 ? fence + line + fence : `${fence} ${line} ${fence}`;
}

function block(text: string, language = 'text'): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${inert(text)}\n${fence}`;
}
