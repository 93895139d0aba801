import { isSend } from '#sdk/wire/model';
import { followChanges } from '../../client/changes.js';
import { resolveConversation } from '../../client/conversations.js';
import { type Exchange, replyOf } from '../../format/exchanges.js';
import { formatDuration, NONE } from '../../format/quantities.js';
import { Screen } from '../../terminal/screen.js';
import { cyan, dim, green, joined, pad, red, type Text } from '../../terminal/text.js';
import { titleOf } from '../../terminal/views/findings.js';
import { outcomeOf, routeOf, shortId, squeezed, timeOf } from '../../terminal/views/labels.js';
import type { Invocation } from '../add-command.js';
import { Follower, type TailFlags } from './follower.js';
import type { News } from './news.js';
import { remark } from './remarks.js';

export async function tail({ client, args: [id], options }: Invocation<TailFlags>): Promise<void> {
  const followedId = id === undefined ? undefined : await resolveConversation(client, id);
  const screen = new Screen();
  const follower = new Follower(client, options, followedId, (news) =>
    options.json ? screen.jsonLine(toJson(news)) : printNews(screen, news),
  );
  const listening = followChanges(client, {
    connected: () => follower.catchUp(),
    changed: ({ traceIds }) => follower.hear(traceIds),
    lost: () => remark(`Lost the collector at ${client.endpoint}. Waiting for it to come back.`),
  });
  await Promise.all([listening, follower.run()]);
}

function toJson(news: News): object {
  const head = { event: news.event, at: new Date(news.atMs).toISOString(), conversationId: news.conversationId };
  if (news.event === 'finding') return { ...head, finding: news.finding };
  const { id, caller, callee, method, outcome, failed, state, error, durationMs, request } = news.exchange;
  const said = { request, reply: replyOf(news.exchange) };
  return { ...head, id, caller, callee, method, outcome, failed, state, error, durationMs, ...said };
}

function printNews(screen: Screen, news: News): void {
  const lead = [dim(timeOf(news.atMs)), ' ', cyan(pad(shortId(news.conversationId ?? NONE), 8)), ' '];
  if (news.event === 'finding') {
    const { kind, agent, status, summary } = news.finding;
    const isOver = status === 'resolved' && news.isUpdate;
    if (isOver) screen.paragraph(green('✓ ', kind, agent !== null && ` in ${agent}`, ' is over'), lead);
    else screen.paragraph([titleOf(news.finding), ': ', summary], lead);
    return;
  }
  const { exchange } = news;
  const { method, durationMs } = exchange;
  const isOver = news.event === 'end';
  const took = isOver && durationMs !== null && dim(formatDuration(durationMs));
  const gist = gistOf(exchange, isOver);
  screen.line(
    lead,
    joined(
      [routeOf(exchange), !isSend(method) && dim(method), outcomeOf({ ...exchange, open: !isOver }), took, gist],
      '  ',
    ),
  );
}

/** Of a call that is over, the answer tells more than the question. */
function gistOf({ error, call, request, replies }: Exchange, isOver: boolean): Text {
  const [complaint, reply] = [error?.message || call?.exception?.message, replies.at(-1)?.text];
  if (isOver && complaint) return red('! ', squeezed(complaint));
  return isOver && reply ? [dim('‹ '), squeezed(reply)] : request && [dim('› '), squeezed(request)];
}
