import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import { Type } from 'typebox';
import { ask, type Backend } from '../backend.js';
import { Status } from '../schemas/status.js';

export interface Installation {
  version: string;
  /** How to start the command line from any folder. */
  command: string;
  dashboardFolder: string;
}

export const statusRoutes: FastifyPluginAsyncTypebox<{ backend: Backend; installation: Installation }> = async (
  app,
  { backend, installation: { version, command } },
) => {
  app.get('/api/v1/status', { schema: { summary: 'What is stored', response: { 200: Status } } }, async () => ({
    ...(await ask(backend, 'getStatus')),
    version,
    command,
  }));

  const ready = Type.Object({ status: Type.Literal('ok') });
  app.get('/healthz', { schema: { summary: 'Whether the store answers', response: { 200: ready } } }, async () => {
    await ask(backend, 'getStatus');
    return { status: 'ok' as const };
  });

  const metrics = {
    summary: "The collector's figures for Prometheus",
    produces: ['text/plain'],
    response: { 200: Type.String() },
  };
  app.get('/metrics', { schema: metrics }, async (_, reply) => {
    const { spans, backlog } = await ask(backend, 'getStatus');
    const counts = await ask(backend, 'countFindings');
    const total = (counted: typeof counts): number => counted.reduce((sum, { count }) => sum + count, 0);
    const deadlocks = counts.filter(({ kind, confidence }) => kind === 'deadlock' && confidence === 'confirmed');
    reply.type('text/plain; version=0.0.4; charset=utf-8');
    return [
      gauge('a2ascope_stored_spans', 'Spans in the store.', spans),
      gauge('a2ascope_backlog_records', 'Records that the monitor has yet to read.', backlog),
      gauge(
        'a2ascope_open_deadlocks',
        'Confirmed deadlocks that are not over.',
        total(deadlocks.filter(({ status }) => status === 'open')),
      ),
      `# HELP a2ascope_deadlocks_total Confirmed deadlocks.\n# TYPE a2ascope_deadlocks_total counter\na2ascope_deadlocks_total ${total(deadlocks)}\n`,
    ].join('');
  });
};

function gauge(name: string, help: string, value: number): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} gauge\n${name} ${value}\n`;
}
