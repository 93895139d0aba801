// An agent whose framework wraps each step in spans of its own, as the three conventions write them.
// Run it with host-telemetry.cjs. Its message is the URL of a model, and the URL of an agent that a tool asks.
import { SpanStatusCode, trace } from '@opentelemetry/api';
import * as client from 'a2a-sdk-0.3/client';
import * as server from 'a2a-sdk-0.3/server';
import * as express from 'a2a-sdk-0.3/server/express';
import { v03 } from './dialects.mjs';
import { serve } from './official.mjs';

const tracer = trace.getTracer('framework');

const inSpan = (name, attributes, run) =>
  tracer.startActiveSpan(name, { attributes }, async (span) => {
    try {
      return await run(span);
    } finally {
      span.end();
    }
  });

async function think(model, peer) {
  const chat = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.request.model': 'small',
    'gen_ai.input.messages': 'a private prompt, with Bearer abcdef1234567890abcdef',
    'session.id': 'everybody',
  };
  await inSpan('chat small', chat, async (span) => {
    await (await fetch(model)).text();
    span.setAttributes({ 'gen_ai.output.messages': 'x'.repeat(100_000), 'gen_ai.usage.input_tokens': 12 });
    span.setStatus({ code: SpanStatusCode.OK });
  });
  await inSpan('unnamed', {}, (span) => {
    span
      .updateName('lookup')
      .setAttribute('openinference.span.kind', 'TOOL')
      .recordException(new RangeError('no city'));
    span.setStatus({ code: SpanStatusCode.ERROR, message: 'lookup failed' });
  });
  const asked = await new client.ClientFactory().createFromAgentCard(v03.card('Peer', [['JSONRPC', `${peer}/rpc`]]));
  await inSpan('execute_tool delegate', { 'gen_ai.operation.name': 'execute_tool' }, () =>
    inSpan('chain', { 'openinference.span.kind': 'CHAIN' }, () =>
      inSpan('ask.tool', {}, async (span) => {
        const answer = asked.sendMessage({ message: v03.message('user', 'wait go') });
        await new Promise(setImmediate);
        span.setAttribute('traceloop.span.kind', 'tool');
        await answer;
      }),
    ),
  );
}

await inSpan('chat warm-up', { 'gen_ai.operation.name': 'chat' }, () => {});

const executor = {
  async execute({ userMessage }, bus) {
    const urls = v03.textOf(userMessage.parts).split(' ');
    await inSpan('invoke_agent', { 'gen_ai.operation.name': 'invoke_agent' }, () => think(...urls));
    bus.publish(v03.event('message', v03.message('agent', 'done')));
  },
};
serve({ ...client, ...server, ...express, dialect: v03, executor });
