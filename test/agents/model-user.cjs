// Calls a model under an ordinary request, and again while it serves the A2A call that it then makes to itself.
const { createServer } = require('node:http');
const { trace } = require('@opentelemetry/api');

function askModel(inputTokens) {
  const attributes = { 'gen_ai.operation.name': 'chat', 'gen_ai.usage.input_tokens': inputTokens };
  trace.getTracer('model').startSpan('chat', { attributes }).end();
}

const message = (messageId, role) => ({ messageId, role, parts: [{ text: 'hello' }] });
const headers = { 'content-type': 'application/json', 'a2a-version': '1.0' };

const server = createServer(async (request, response) => {
  await request.toArray();
  if (request.url === '/a2a') {
    askModel(20);
    const reply = { jsonrpc: '2.0', id: 1, result: { message: message('answer', 'ROLE_AGENT') } };
    return response.writeHead(200, headers).end(JSON.stringify(reply));
  }
  askModel(100);
  const send = { jsonrpc: '2.0', id: 1, method: 'SendMessage', params: { message: message('ask', 'ROLE_USER') } };
  const reply = await fetch(`${url()}/a2a`, { method: 'POST', headers, body: JSON.stringify(send) });
  response.end(await reply.text());
});
const url = () => `http://127.0.0.1:${server.address().port}`;
server.listen(0, '127.0.0.1', () => console.log(`Listening on ${url()} now`));
