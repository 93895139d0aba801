// The limit: all that any searchable store must do. It decodes, inserts a row a span and indexes each message's words.
import { once } from 'node:events';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';

const [port, file] = process.argv.slice(2);

async function serve() {
  const { default: Fastify } = await import('fastify');
  const writer = new Worker(new URL(import.meta.url), { argv: [port, file] });
  await once(writer, 'message');
  const waiting = [];
  writer.on('message', (answer) => waiting.shift()(answer));
  const ask = (message) =>
    new Promise((resolve) => {
      waiting.push(resolve);
      writer.postMessage(message);
    });

  const app = Fastify({ bodyLimit: 32 * 2 ** 20 });
  app.addContentTypeParser('application/x-protobuf', { parseAs: 'buffer' }, (_, body, done) => done(null, body));
  app.post('/v1/traces', async ({ body }, reply) => {
    await ask(body);
    return reply.type('application/x-protobuf').send(Buffer.alloc(0));
  });
  app.get('/count', () => ask('count'));
  await app.listen({ host: '127.0.0.1', port: Number(port) });
  process.once('SIGTERM', () => ask('close').then(() => process.exit()));
}

function plain(any) {
  if (Object.hasOwn(any, 'stringValue')) return any.stringValue;
  if (Object.hasOwn(any, 'intValue')) return Number(any.intValue);
  if (Object.hasOwn(any, 'arrayValue')) return any.arrayValue.values.map(plain);
  return Object.values(any)[0];
}

function flatten(pairs) {
  const attributes = {};
  for (const { key, value } of pairs) attributes[key] = plain(value);
  return attributes;
}

const SERVER = 2;
const textOf = (holder) => holder?.parts.map(({ text }) => text).join(' ') ?? '';

/** A request is taken from its server span and an answer from its execution, so that no copy is looked at. */
function newText({ kind }, attributes, events) {
  if (kind === SERVER && attributes['a2a.message.id']) {
    return textOf(JSON.parse(attributes['a2ascope.request.body']).params.message);
  }
  if (attributes['a2ascope.kind'] !== 'execution') return '';
  return events
    .map((event) => JSON.parse(event.attributes['a2ascope.chunk.body']))
    .map(({ artifactUpdate, statusUpdate }) => textOf(artifactUpdate?.artifact ?? statusUpdate?.status.message))
    .join('');
}

async function write() {
  const { default: Database } = await import('better-sqlite3');
  const { messageType } = await import('../../../collector/dist/otlp/protocol.js');
  const request = messageType('traces');
  const db = new Database(file);
  db.exec(`
    PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -65536;
    CREATE TABLE spans (
      id INTEGER PRIMARY KEY, trace BLOB, span BLOB, parent BLOB, service TEXT, name TEXT, kind INTEGER,
      start REAL, end REAL, attributes TEXT, events TEXT
    );
    CREATE INDEX by_trace ON spans (trace);
    CREATE INDEX by_start ON spans (start);
    CREATE VIRTUAL TABLE words USING fts5 (text, content = '', tokenize = 'unicode61');
  `);
  const addSpan = db.prepare('INSERT INTO spans VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)');
  const addText = db.prepare('INSERT INTO words (rowid, text) VALUES (?, ?)');
  const count = db.prepare('SELECT count(*) AS spans, (SELECT count(*) FROM words) AS texts FROM spans');

  const store = db.transaction((bytes) => {
    for (const { resource, scopeSpans } of request.decode(bytes).resourceSpans) {
      const service = flatten(resource.attributes)['service.name'];
      for (const span of scopeSpans.flatMap(({ spans }) => spans)) {
        const attributes = flatten(span.attributes);
        const events = span.events.map(({ name, timeUnixNano, attributes }) => {
          return { name, time: timeUnixNano.toNumber(), attributes: flatten(attributes) };
        });
        const { lastInsertRowid } = addSpan.run(
          ...[span.traceId, span.spanId, span.parentSpanId.length > 0 ? span.parentSpanId : null],
          ...[service, span.name, span.kind, span.startTimeUnixNano.toNumber(), span.endTimeUnixNano.toNumber()],
          ...[JSON.stringify(attributes), JSON.stringify(events)],
        );
        const text = newText(span, attributes, events);
        if (text) addText.run(lastInsertRowid, text);
      }
    }
  });

  parentPort.on('message', (message) => {
    if (message === 'close') db.close();
    // As a Buffer, which protobufjs reads faster than a Uint8Array.
    else if (message !== 'count') store(Buffer.from(message.buffer, message.byteOffset, message.length));
    parentPort.postMessage(message === 'count' ? count.get() : null);
  });
  parentPort.postMessage('ready');
}

await (isMainThread ? serve() : write());
