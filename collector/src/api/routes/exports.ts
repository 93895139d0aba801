import { Readable } from 'node:stream';
import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import type { FastifyReply } from 'fastify';
import { Type } from 'typebox';
import * as Csv from '../../export/csv.js';
import { ask, type Backend, found } from '../backend.js';
import { Page, rangeQuery } from '../schemas/common.js';
import { ConversationQuery } from '../schemas/conversations.js';
import { FindingQuery } from '../schemas/findings.js';
import type { CsvList, ExportFormat } from '../schemas/formats.js';
import { AgentCard, ConversationFile, ExportQuery, Provenance } from '../schemas/sharing.js';
import { schema } from './schema.js';

const FILES: Record<ExportFormat, { type: string; ending: string }> = {
  a2ascope: { type: 'application/json', ending: 'a2ascope.json' },
  otlp: { type: 'application/json', ending: 'otlp.json' },
  mermaid: { type: 'text/plain', ending: 'mmd' },
  markdown: { type: 'text/markdown', ending: 'md' },
};

const UNKNOWN = 'No conversation has this trace id';
const ROWS_PER_READ = 1000;

const params = Type.Object({ id: Type.String() });
const csvQuery = {
  limit: Type.Optional(Type.Integer({ minimum: 1, description: 'By default, every row' })),
  content: ExportQuery.properties.content,
  bom: Type.Optional(Type.Boolean({ description: 'Begin with a byte order mark, by which Excel knows UTF-8' })),
};

export const exportRoutes: FastifyPluginAsyncTypebox<{ backend: Backend }> = async (app, { backend }) => {
  const file = Type.Union([ConversationFile, Type.Unknown({ description: 'In another format' })]);
  app.get(
    '/conversations/:id/export',
    schema('One conversation as a file', file, { params, querystring: ExportQuery }),
    async ({ params, query }, reply) => {
      const { id, text } = found(await ask(backend, 'exportConversation', params.id, query), UNKNOWN);
      const { type, ending } = FILES[query.format ?? 'a2ascope'];
      return download(reply, `conversation-${id.slice(0, 8)}.${ending}`, type).send(text);
    },
  );
  app.get(
    '/conversations/:id/provenance',
    schema('Whether a conversation was imported, and its replays', Provenance, { params }),
    async ({ params }) => found(await ask(backend, 'getProvenance', params.id), UNKNOWN),
  );
  app.get(
    '/conversations/:id/cards',
    schema("The cards that a conversation's agents had at the time", Page(AgentCard), { params }),
    async ({ params }) => found(await ask(backend, 'findConversationCards', params.id), UNKNOWN),
  );

  const csv = <Filters extends object>(list: CsvList, filters: Filters) =>
    schema(
      `The ${list} that match, as CSV`,
      { content: { 'text/csv': { schema: Type.Unknown() } } },
      { querystring: Type.Object({ ...filters, ...csvQuery }) },
    );
  const filtersOf = <Query extends { limit: unknown; cursor: unknown }>({ limit: _, cursor: __, ...filters }: Query) =>
    filters;

  app.get('/conversations.csv', csv('conversations', filtersOf(ConversationQuery.properties)), ({ query }, reply) =>
    sendCsv(reply, 'conversations', query, [Csv.CONVERSATION_COLUMNS, Csv.CONVERSATIONS_WITHOUT_CONTENT], (page) =>
      ask(backend, 'findConversations', { ...query, ...page }),
    ),
  );
  app.get('/findings.csv', csv('findings', filtersOf(FindingQuery.properties)), ({ query }, reply) =>
    sendCsv(reply, 'findings', query, [Csv.FINDING_COLUMNS, Csv.FINDINGS_WITHOUT_CONTENT], (page) =>
      ask(backend, 'findFindings', { ...query, ...page }),
    ),
  );
  app.get('/agents.csv', csv('agents', rangeQuery), ({ query }, reply) =>
    sendCsv(reply, 'agents', query, [Csv.AGENT_COLUMNS, Csv.AGENTS_WITHOUT_CONTENT], (page) =>
      ask(backend, 'findAgents', { ...query, ...page }),
    ),
  );
};

function download(reply: FastifyReply, name: string, type: string): FastifyReply {
  return reply.type(`${type}; charset=utf-8`).header('content-disposition', `attachment; filename="${name}"`);
}

async function sendCsv<Row>(
  reply: FastifyReply,
  list: CsvList,
  { limit = Number.POSITIVE_INFINITY, content, bom }: { limit?: number; content?: boolean; bom?: boolean },
  [all, withoutContent]: [Csv.Columns<Row>, Csv.Columns<Row>],
  read: (page: { limit: number; cursor?: string }) => Promise<Page<Row>>,
): Promise<FastifyReply> {
  const columns = content === false ? { ...all, ...withoutContent } : all;
  // Read before the reply begins, so that a bad query still gets its status.
  let page = await read({ limit: Math.min(limit, ROWS_PER_READ) });
  async function* lines(): AsyncGenerator<string> {
    yield (bom ? '\ufeff' : '') + Csv.csvLine(Object.keys(columns));
    for (let left = limit; ; ) {
      yield page.items.map((row) => Csv.csvLine(Object.values(columns).map((cell) => cell(row)))).join('');
      left -= page.items.length;
      if (page.next === null || left <= 0) return;
      page = await read({ limit: Math.min(left, ROWS_PER_READ), cursor: page.next });
    }
  }
  return download(reply, `${list}.csv`, 'text/csv').send(Readable.from(lines(), { objectMode: false }));
}
