import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import { Type } from 'typebox';
import { type Backend, found, relay } from '../backend.js';
import { Agent, AgentErrors, AgentHistory, Pair, Series } from '../schemas/agents.js';
import { CardVersion } from '../schemas/cards.js';
import { OpeningQuery, Page, pageQuery, rangeQuery } from '../schemas/common.js';
import { Conversation, ConversationQuery, ConversationSummary, RawCall } from '../schemas/conversations.js';
import { Diff } from '../schemas/diff.js';
import { Lookup, LookupQuery } from '../schemas/lookup.js';
import { Timeline } from '../schemas/timeline.js';
import { Log, Metric, Span, Trace, TracePage, TraceQuery } from '../schemas/traces.js';
import { schema } from './schema.js';

const name = Type.Optional(Type.String());
const id = Type.String();

export const readRoutes: FastifyPluginAsyncTypebox<{ backend: Backend }> = async (app, { backend }) => {
  app.get(
    '/conversations',
    schema('Find conversations, newest first', Page(ConversationSummary), { querystring: ConversationQuery }),
    ({ query }) => relay(backend, 'findConversations', query),
  );
  app.get(
    '/conversations/:id',
    schema('One conversation, by any of its trace ids', Conversation, {
      params: Type.Object({ id }),
      querystring: OpeningQuery,
    }),
    async ({ params, query }) =>
      found(await relay(backend, 'getConversation', params.id, query.opening), 'No conversation has this trace id'),
  );
  app.get(
    '/conversations/:id/timeline',
    schema("A conversation's calls and spans over time, and where each agent's time went", Timeline, {
      params: Type.Object({ id }),
      querystring: OpeningQuery,
    }),
    async ({ params, query }) =>
      found(
        await relay(backend, 'getConversationTimeline', params.id, query.opening),
        'No conversation has this trace id',
      ),
  );
  app.get(
    '/conversations/:id/calls/:callId/raw',
    schema("A call's request and reply, as each side saw them", RawCall, { params: Type.Object({ id, callId: id }) }),
    async ({ params }) =>
      found(await relay(backend, 'getRawCall', params.id, params.callId), 'The conversation has no such call'),
  );
  app.get(
    '/lookup',
    schema('The conversations that an id, or the start of one, belongs to', Lookup, { querystring: LookupQuery }),
    ({ query }) => relay(backend, 'lookUp', query.id),
  );
  app.get(
    '/diff',
    schema('Two conversations aligned call by call, each by any of its trace ids', Diff, {
      querystring: Type.Object({ a: id, b: id }),
    }),
    async ({ query }) => found(await relay(backend, 'getDiff', query.a, query.b), 'No conversation has this trace id'),
  );

  app.get(
    '/agents',
    schema('Every agent by name, with its figures for the range', Page(Agent), {
      querystring: Type.Object({ ...rangeQuery, ...pageQuery }),
    }),
    ({ query }) => relay(backend, 'findAgents', query),
  );
  app.get(
    '/agents/:name',
    schema('One agent', Agent, { params: Type.Object({ name: id }), querystring: Type.Object(rangeQuery) }),
    async ({ params, query }) => found(await relay(backend, 'getAgent', params.name, query), 'No agent has this name'),
  );
  app.get(
    '/agents/:name/cards',
    schema('The cards that an agent has served, newest first', Page(CardVersion), {
      params: Type.Object({ name: id }),
    }),
    ({ params }) => relay(backend, 'findCards', params.name),
  );
  app.get(
    '/agents/:name/errors',
    schema('The calls to an agent that failed in the range, by cause', AgentErrors, {
      params: Type.Object({ name: id }),
      querystring: Type.Object(rangeQuery),
    }),
    ({ params, query }) => relay(backend, 'getAgentErrors', params.name, query),
  );
  app.get(
    '/agents/:name/history',
    schema("An agent's starts, crashes, card changes and releases", AgentHistory, {
      params: Type.Object({ name: id }),
      querystring: Type.Object(rangeQuery),
    }),
    ({ params, query }) => relay(backend, 'getAgentHistory', params.name, query),
  );
  app.get(
    '/pairs',
    schema('The caller and callee pairs that had calls in the range', Page(Pair), {
      querystring: Type.Object({ agent: name, ...rangeQuery, ...pageQuery }),
    }),
    ({ query }) => relay(backend, 'findPairs', query),
  );
  app.get(
    '/series',
    schema('Figures over time, for all calls or those of a caller, a callee or both', Series, {
      querystring: Type.Object({ caller: name, callee: name, ...rangeQuery }),
    }),
    ({ query }) => relay(backend, 'getSeries', query),
  );

  app.get(
    '/traces',
    schema('Find traces, A2A or not, newest first', TracePage, { querystring: TraceQuery }),
    ({ query }) => relay(backend, 'findTraces', query),
  );
  app.get(
    '/traces/:traceId',
    schema("A trace's acknowledged spans and logs", Trace, { params: Type.Object({ traceId: id }) }),
    async ({ params }) => found(await relay(backend, 'getTrace', params.traceId), 'No trace has this id'),
  );
  app.get(
    '/traces/:traceId/timeline',
    schema("A trace's calls and spans over time", Timeline, { params: Type.Object({ traceId: id }) }),
    async ({ params }) =>
      found(await relay(backend, 'getTraceTimeline', params.traceId), 'No trace with spans has this id'),
  );
  app.get(
    '/traces/:traceId/spans/:spanId',
    schema('One finished span', Span, { params: Type.Object({ traceId: id, spanId: id }) }),
    async ({ params }) =>
      found(await relay(backend, 'getSpan', params.traceId, params.spanId), 'The trace has no such finished span'),
  );
  app.get(
    '/logs',
    schema('Log records, the latest to arrive first', Page(Log), {
      querystring: Type.Object({ traceId: name, ...pageQuery }),
    }),
    ({ query }) => relay(backend, 'findLogs', query),
  );
  app.get(
    '/metrics',
    schema('OTLP metric series, with their points in the range', Page(Metric), {
      querystring: Type.Object({ service: name, name, ...rangeQuery, ...pageQuery }),
    }),
    ({ query }) => relay(backend, 'findMetrics', query),
  );
};
