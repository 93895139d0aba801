// Takes OTLP/HTTP at /SENDER/v1/SIGNAL, and tells at /SENDER what has come. It searches bytes and decodes nothing,
// so that it takes little CPU from the agents beside it.
import { createServer } from 'node:http';

const [tracePrefix, textMark] = process.argv.slice(2);
const senders = new Map();

function* positions(body, needle) {
  for (let at = body.indexOf(needle); at >= 0; at = body.indexOf(needle, at + needle.length)) yield at;
}

function note(seen, body, isJson) {
  const encoding = isJson ? 'latin1' : 'hex';
  for (const at of positions(body, Buffer.from(tracePrefix, encoding))) {
    seen.traces.add(body.toString(encoding, at, at + (isJson ? 32 : 16)));
  }
  for (const at of positions(body, Buffer.from(textMark)))
    seen.texts.add(body.toString('latin1', at, at + textMark.length + 8));
}

const server = createServer(async (request, response) => {
  const [, sender, , signal] = request.url.split('/');
  if (!senders.has(sender)) senders.set(sender, { traces: new Set(), texts: new Set(), bytes: 0 });
  const seen = senders.get(sender);
  const body = Buffer.concat(await request.toArray().catch(() => []));
  const type = request.headers['content-type'] ?? 'application/json';
  const isJson = type.includes('json');
  seen.bytes += body.length;
  if (signal === 'traces') note(seen, body, isJson);
  const tally = signal ? {} : { traces: seen.traces.size, texts: seen.texts.size, bytes: seen.bytes };
  response.writeHead(200, { 'content-type': type }).end(isJson ? JSON.stringify(tally) : undefined);
});
server.keepAliveTimeout = 600_000;
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port} `));
