// POST /prompt runs a crew whose framework has spans for its members. Its researcher asks the agent that the body names.
// Run it with host-telemetry.cjs.
import { createServer } from 'node:http';
import { SpanStatusCode, trace } from '@opentelemetry/api';
import { v03 } from './dialects.mjs';

const inSpan = (name, attributes, run) =>
  trace.getTracer('crew').startActiveSpan(name, { attributes }, async (span) => {
    try {
      return await run(span);
    } finally {
      span.end();
    }
  });

const usage = (tokens) => ({ 'gen_ai.usage.input_tokens': tokens, 'gen_ai.request.model': 'gpt-4o-mini' });
const think = (tokens) => inSpan('chat', { 'gen_ai.operation.name': 'chat', ...usage(tokens) }, () => {});
const member = (name, tokens, run) =>
  inSpan(
    `invoke_agent ${name}`,
    { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': name, ...usage(tokens) },
    run,
  );

async function ask({ agent, question }) {
  const body = JSON.stringify({
    jsonrpc: '2.0',
    id: 1,
    method: 'message/send',
    params: { message: v03.message('user', question) },
  });
  await (await fetch(`${agent}/rpc`, { method: 'POST', headers: { 'content-type': 'application/json' }, body })).text();
}

const runCrew = (job) =>
  member('Newsroom Agent', 700, async () => {
    await member('Researcher', 100, async () => {
      await think(100);
      if (job.agent) await inSpan('execute_tool ask', { 'gen_ai.operation.name': 'execute_tool' }, () => ask(job));
    });
    await inSpan('Task.execute', {}, async (span) => {
      span.setAttributes({
        'openinference.span.kind': 'AGENT',
        'graph.node.id': 'Writer',
        'input.value': 'a private draft',
      });
      await think(200);
      await inSpan(
        'check.agent',
        { 'traceloop.span.kind': 'agent', 'traceloop.entity.name': 'Checker' },
        async (inner) => {
          await think(400);
          inner.setStatus({ code: SpanStatusCode.ERROR, message: 'no source' });
        },
      );
    });
  });

const server = createServer(async (request, response) => {
  await runCrew(JSON.parse(Buffer.concat(await request.toArray()).toString()));
  response.end('done');
}).listen(0, '127.0.0.1', () => {
  console.log(`listening at http://127.0.0.1:${server.address().port} as process ${process.pid}`);
});
