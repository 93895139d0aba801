/** The API's replies, cut down to what a model needs. */

import type { Agent } from '../api/schemas/agents.js';
import type { ConversationSummary } from '../api/schemas/conversations.js';
import type { DiffCall, DiffRow } from '../api/schemas/diff.js';
import type { Finding, FindingGroup } from '../api/schemas/findings.js';
import type { Usage } from '../api/schemas/usage.js';
import { conversationOf } from '../format/causes.js';
import { fromFirstDifference } from '../format/differences.js';
import { type Branch, type Exchange, replyOf } from '../format/exchanges.js';
import { formatCost, tokensOf } from '../format/usage.js';
import { clip } from './reply.js';

const NAME = 100;
const EXCERPT = 240;
const LISTED_NAMES = 12;

const rounded = (ms: number | null): number | null => ms && Math.round(ms);
const name = (text: string | null): string | null => text && clip(text, NAME);

/** Within a conversation, the span's id is enough. */
export const shortCallId = (id: string): string => id.slice(id.indexOf('-') + 1);

function briefUsage(usage: Usage): object {
  return usage.modelCalls > 0 ? { tokens: tokensOf(usage), cost: formatCost(usage) } : {};
}

export function briefConversation(summary: ConversationSummary): object {
  const { id, status, startedAt, durationMs, agents, title, callCount, errorCount, findingKinds, snippet } = summary;
  return {
    ...{ id, status, startedAt, durationMs: rounded(durationMs), agents: agents.slice(0, LISTED_NAMES).map(name) },
    ...{ opening: clip(title, EXCERPT), callCount, errorCount: errorCount || null, findingKinds },
    ...briefUsage(summary.usage),
    match: snippet?.map(({ text }) => text).join(''),
  };
}

export function briefFinding(finding: Finding & Partial<FindingGroup>): object {
  const { id, kind, status, confidence, agent, summary, fix, causeId, muted, evidence, count, lastAt, raisedAt } =
    finding;
  return {
    ...{ id, kind, status, confidence, agent: name(agent), summary, fix, causeId, muted: muted || null },
    ...{ count, at: lastAt ?? raisedAt, conversationId: conversationOf(finding) },
    callId: evidence[0] && shortCallId(evidence[0].callId),
  };
}

function heading({ id, caller, callee, method, outcome, open, durationMs, tokens }: Exchange | DiffCall): object {
  return {
    ...{ id: shortCallId(id), caller: name(caller), callee: name(callee), method: name(method) },
    ...{ outcome: name(outcome), open: open || null, durationMs: rounded(durationMs), tokens },
  };
}

export function briefCall(branch: Branch, depth: number): object {
  const { ids, request, call } = branch;
  return {
    ...{ depth, ...heading(branch), times: ids.length > 1 ? ids.length : null },
    request: clip(request, EXCERPT),
    reply: clip(replyOf(branch), EXCERPT),
    error: clip(call?.error?.message ?? '', EXCERPT),
    threw: call?.exception && clip(`${call.exception.type}: ${call.exception.message}`, EXCERPT),
    busyWith: call?.work.slice(0, 3).map(({ target }) => name(target)),
    notes: call?.notes.slice(0, 3).map(({ summary }) => summary),
  };
}

/** With the stretch of each of its texts from `offset`. */
export function detailCall(exchange: Exchange, offset: number, length: number): { data: object; hasMore: boolean } {
  const { call, request, states } = exchange;
  const texts = {
    request,
    reply: exchange.replies.map(({ text }) => text).join('\n'),
    error: call?.error?.message ?? '',
    stack: call?.exception?.stack ?? '',
  };
  const stretches = Object.entries(texts).map(([key, text]) => [key, text.slice(offset, offset + length)]);
  const { taskId, contextId, url, protocolVersion, binding, httpStatus, notes } = call ?? {};
  return {
    data: {
      ...{
        ...heading(exchange),
        states: states.slice(-20),
        taskId,
        contextId,
        url,
        protocolVersion,
        binding,
        httpStatus,
      },
      ...{ notes, ...Object.fromEntries(stretches) },
    },
    hasMore: Object.values(texts).some((text) => text.length > offset + length),
  };
}

export function briefAgent(agent: Agent): object {
  const { health, healthReason, lastSeenAt, doing, instances, openFindings, served, made } = agent;
  return {
    ...{ name: name(agent.name), health, healthReason, lastSeenAt, doing: doing.state },
    waitingOn: doing.waitingOn.slice(0, LISTED_NAMES).map((wait) => name(wait.agent)),
    runningInstances: instances.filter(({ state }) => state === 'running').length,
    ...{ openFindings, served: served.calls, failed: served.errors, p50Ms: served.p50Ms, p95Ms: served.p95Ms },
    ...{ made: made.calls, ...briefUsage(agent.usage) },
  };
}

export function briefRow({ depth, a, b, changes }: DiffRow): object {
  const [requests, replies] = (['request', 'reply'] as const).map((text) =>
    changes.includes(text) || !a || !b ? fromFirstDifference(a?.[text] ?? '', b?.[text] ?? '', 60) : ['', ''],
  );
  const side = (call: DiffCall | null, index: number): object | null =>
    call && {
      ...heading(call),
      request: clip(requests?.[index] ?? '', EXCERPT),
      reply: clip(replies?.[index] ?? '', EXCERPT),
      error: clip(call.error?.message ?? '', EXCERPT),
    };
  return { depth, changes, a: side(a, 0), b: side(b, 1) };
}
