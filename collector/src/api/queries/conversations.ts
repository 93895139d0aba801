import { parseJson } from '#sdk/wire/payload';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, callAttribute, type Exchange, type Root, spansOf } from '../../model/calls.js';
import { groupBy, unique } from '../../model/collections.js';
import { coverageOf, findSources } from '../../model/coverage.js';
import { isLost } from '../../model/instances.js';
import { isRelay, type Observation, textAttribute } from '../../model/observations.js';
import { asNumber, isObject } from '../../model/records.js';
import { replayOf } from '../../model/replays.js';
import { droppedChunks } from '../../model/sightings.js';
import type { Task } from '../../model/tasks.js';
import { parseSearch } from '../../model/tokeniser.js';
import { findWaits, findWork } from '../../model/waits.js';
import type { ListedConversation, Page, Store, StoredFinding } from '../../store/store.js';
import type * as Api from '../schemas/conversations.js';
import { type Loaded, loadConversation } from './activities.js';
import { toFinding } from './findings.js';
import { describeInnerAgents } from './inner-agents.js';
import { mapPage, pageOf, parseDurations, parseRange, roundMs, toTime } from './parameters.js';
import { findSnippets } from './snippets.js';
import { firstChunkMs } from './timeline.js';
import { type Pricing, pricingOf } from './usage.js';

/** A pasted `traceparent` header stands for its trace id. */
const TRACEPARENT = /\b00-([\da-f]{32})-[\da-f]{16}-[\da-f]{2}\b/gi;

export async function findConversations(
  store: Store,
  query: Api.ConversationQuery,
): Promise<Page<Api.ConversationSummary>> {
  const words = (query.q ?? '').replace(TRACEPARENT, '$1');
  const phrases = parseSearch(words);
  // Punctuation alone is in no index, and must not look as if everything had matched.
  if (phrases.length === 0 && /[^\s"]/.test(words)) return { items: [], next: null };
  const filter = {
    phrases,
    agent: query.agent || undefined,
    caller: query.caller || undefined,
    callee: query.callee || undefined,
    status: query.status,
    hasErrors: query.errors,
    findingKind: query.finding,
    isPinned: query.pinned,
  };
  const page = await store.findConversations(
    { ...filter, ...parseRange(query), ...parseDurations(query) },
    pageOf(query),
  );
  const snippets = await findSnippets(
    store,
    page.items.map(({ id }) => id),
    words,
    phrases,
  );
  const pricing = await pricingOf(store);
  return mapPage(page, (row) => {
    const snippet = snippets.get(row.id);
    return { ...toSummary(row, pricing), ...(snippet && { snippet }) };
  });
}

export async function getConversation(
  store: Store,
  traceId: string,
  opening?: boolean,
): Promise<Api.Conversation | null> {
  const loaded = await loadConversation(store, traceId, opening);
  if (!loaded?.activity.overview) return null;
  const { activity } = loaded;
  const traceIds = activity.traces.map((trace) => trace.id);
  const judged = (await store.getFindings({ traceIds })).filter(({ status }) => status !== 'withdrawn');
  const findings = judged.filter(({ isNote }) => !isNote);
  const findingKinds = unique(findings.flatMap(({ kind, muted }) => (muted ? [] : kind))).sort();
  const standingOf = standings(loaded, judged);
  const pricing = await pricingOf(store);
  const used = groupBy(activity.modelCalls, ({ serves }) => serves);
  const usageOf = (exchange: Call | Root): Api.Call['usage'] =>
    used.has(exchange) ? pricing.total(used.get(exchange)) : null;
  const { innerAgents, innerCallerOf } = describeInnerAgents(loaded, pricing);
  return {
    ...toSummary({ ...loaded.activity.overview, findingKinds }, pricing),
    ...(loaded.partial && { partial: true }),
    usageByAgent: pricing.byAgent(activity.modelCalls),
    usageByModel: pricing.byModel(activity.modelCalls),
    traceIds,
    replayOf: activity.traces.map(replayOf).find(Boolean)?.of ?? null,
    roots: activity.roots.map((root) => ({
      ...toExchange(root),
      agent: root.agent,
      name: root.observation.name,
      usage: usageOf(root),
    })),
    calls: activity.calls.map((call) =>
      Object.assign(toCall(call), standingOf(call), { usage: usageOf(call), innerCallerId: innerCallerOf(call) }),
    ),
    innerAgents,
    coverage: [...findSources(activity.calls)].flatMap(([agent, source]) => {
      const coverage = coverageOf(source);
      return coverage ? { agent, ...coverage } : [];
    }),
    tasks: activity.tasks.map(toTask),
    plans: activity.plans.map(({ id, agent, name, steps }) => {
      return {
        id,
        agent,
        name,
        steps: steps.map(({ calls, ...step }) => ({ ...step, callIds: calls.map((call) => call.id) })),
      };
    }),
    steps: activity.steps.map(({ id, kind, exchange, atMs, from, to, state, name, parts }) => {
      return { id, kind, callId: exchange.id, at: toTime(atMs), from, to, state, name, parts };
    }),
    findings: await Promise.all(findings.map((finding) => toFinding(store, finding))),
  };
}

type Standing = Pick<Api.Call, 'waiting' | 'work' | 'notes'>;

function standings({ activity, instances, isCurrent }: Loaded, judged: StoredFinding[]): (call: Call) => Standing {
  const waits = findWaits(activity, instances);
  const awaited = new Set(waits.filter(isCurrent).map(({ by, call, target }) => (by === 'poll' ? target : call)));
  const work = findWork(activity, waits);
  const notes = groupBy(judged, ({ isNote, evidence }) => (isNote ? evidence[0]?.id : undefined));
  return (call) => ({
    waiting: awaited.has(call),
    work: (work.get(call) ?? [])
      .filter((span) => span.endMs === null && !isLost(span, instances))
      .map((span) => ({ target: span.name, startedAt: toTime(activity.clock(span, span.startMs)) })),
    notes: (notes.get(call.id) ?? []).map(({ kind, summary, fix }) => ({ kind, summary, fix })),
  });
}

export async function getRawCall(store: Store, traceId: string, callId: string): Promise<Api.RawCall | null> {
  const activity = (await loadConversation(store, traceId))?.activity;
  const root = activity?.roots.find(({ id }) => id === callId);
  if (root) return { views: [toView(isRelay(root.observation) ? 'proxy' : 'server', root.agent, root.observation)] };
  const call = activity?.calls.find(({ id }) => id === callId);
  if (!call) return null;
  const views = spansOf(call).map((span) =>
    toView(sideOf(span), (span === call.client && call.caller) || call.callee, span),
  );
  return { views };
}

function sideOf(span: Observation): View['side'] {
  return isRelay(span) ? 'proxy' : (span.role as View['side']);
}

function toSummary(
  { startMs, lastMs, models, ...overview }: ListedConversation,
  pricing: Pricing,
): Api.ConversationSummary {
  const usage = pricing.total(models.map((tally) => ({ tally })));
  return { ...overview, usage, startedAt: toTime(startMs), durationMs: roundMs(lastMs - startMs) };
}

function toExchange({
  id,
  traceId,
  open,
  httpStatus,
  startMs,
  endMs,
}: Exchange): Omit<Api.Root, 'agent' | 'name' | 'usage'> {
  const durationMs = endMs === null ? null : roundMs(endMs - startMs);
  return { id, traceId, open, httpStatus, startedAt: toTime(startMs), durationMs };
}

function toCall(call: Call): Omit<Api.Call, keyof Standing | 'usage' | 'innerCallerId'> {
  const { caller, callee, method, lost, state, error, taskId, contextId, messageId, inferred, client, server } = call;
  const streamed = [client, server].find((side) => side?.chunks.length);
  return {
    parentId: call.parent?.id ?? null,
    error: error && { layer: error.layer, type: error.type, message: error.message },
    exception: call.execution?.exception ?? server?.exception ?? null,
    firstChunkMs: firstChunkMs(call),
    chunkCount: streamed ? streamed.chunks.length + droppedChunks(streamed) : 0,
    protocolVersion: callAttribute(call, Attr.protocolVersion),
    binding: callAttribute(call, Attr.binding),
    url: callAttribute(call, Attr.url),
    seenBy: unique(spansOf(call).map(sideOf)).filter((side) => side !== 'execution'),
    planStep: textAttribute(client, Attr.planStep) ?? null,
    retryOf: call.retryOf?.id ?? null,
    ...{ caller, callee, method, lost, state, taskId, contextId, messageId, inferred },
    ...toExchange(call),
  };
}

function toTask({ turns, ...task }: Task): Api.Task {
  const news = turns.flatMap((turn) => turn.news);
  return {
    ...task,
    states: news.flatMap((item) => (item.kind === 'state' ? { state: item.state, at: toTime(item.atMs) } : [])),
    callIds: turns.flatMap((turn) => [turn.call, ...turn.followUps]).map((call) => call.id),
  };
}

type View = Api.RawCall['views'][number];

function toView(side: View['side'], agent: string, observation: Observation): View {
  const { traceId, spanId, attributes, chunks, startMs } = observation;
  const text = (name: string): string | null => textAttribute(observation, name) ?? null;
  const payload = (headersName: string, bodyName: string, sizeName: string): View['request'] => {
    const headers = parseJson(text(headersName) ?? '');
    const entries = Object.entries(isObject(headers) ? headers : {});
    return {
      headers: Object.fromEntries(
        entries.map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]),
      ),
      body: text(bodyName),
      sizeBytes: asNumber(attributes[sizeName]) ?? null,
    };
  };
  return {
    ...{ side, agent, traceId, spanId },
    httpMethod: text(Attr.httpMethod),
    url: text(Attr.url),
    httpStatus: asNumber(attributes[Attr.httpStatus]) ?? null,
    request: payload(Attr.requestHeaders, Attr.requestBody, Attr.requestBytes),
    response: payload(Attr.responseHeaders, Attr.responseBody, Attr.responseBytes),
    chunks: chunks.map(({ index, atMs, body }) => ({ index, offsetMs: roundMs(atMs - startMs), body })),
    droppedChunks: droppedChunks(observation),
  };
}
