// An agent written straight on node:http. AGENT_GZIP=1 compresses its replies, streams too.
import { createServer } from 'node:http';
import { constants, createGzip } from 'node:zlib';
import { answer, cardFor } from './by-hand.mjs';
import { release } from './script.mjs';

function respond(response, type) {
  const compress = process.env.AGENT_GZIP;
  response.writeHead(200, { 'content-type': type, ...(compress && { 'content-encoding': 'gzip' }) });
  if (!compress) return response;
  const gzip = createGzip({ flush: constants.Z_SYNC_FLUSH });
  gzip.pipe(response);
  return gzip;
}

async function handle(request, body, response) {
  const send = (value) => respond(response, 'application/json').end(JSON.stringify(value));
  if (request.url === '/.well-known/agent-card.json') return send(cardFor(`http://${request.headers.host}`));
  if (request.url.startsWith('/release/')) return send(release(request.url.slice('/release/'.length)) ?? 'released');
  if (request.url !== '/rpc') return response.writeHead(404).end();
  const call = JSON.parse(body);
  if (call.method !== 'message/stream') return send(await answer(call));
  const stream = respond(response, 'text/event-stream');
  await answer(call, (event) => stream.write(`data: ${JSON.stringify(event)}\n\n`));
  stream.end();
}

const server = createServer((request, response) => {
  let body = '';
  request.setEncoding('utf8').on('data', (text) => {
    body += text;
  });
  request.on('end', () => handle(request, body, response).catch(() => response.destroy()));
}).listen(0, '127.0.0.1', () => {
  console.log(`listening at http://127.0.0.1:${server.address().port} as process ${process.pid}`);
});
