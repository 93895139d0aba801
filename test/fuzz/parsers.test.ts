import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { createParser } from 'eventsource-parser';
import fc from 'fast-check';
import { expect } from 'vitest';
import { runQuery } from '../../collector/src/api/queries/index.js';
import { archiveRecords } from '../../collector/src/import/archive.js';
import { readFile } from '../../collector/src/import/read-file.js';
import { decodeRequest, readBatch } from '../../collector/src/otlp/decode.js';
import { encodeRecords } from '../../collector/src/otlp/encode.js';
import { measureJson } from '../../collector/src/otlp/measure.js';
import { createRedactor } from '../../sdk/src/record/redact.js';
import { SseParser } from '../../sdk/src/wire/sse.js';
import { Attr } from '../../sdk/src/wire/telemetry.js';
import { openPipeline, type Pipeline } from '../collector/pipeline.js';
import { ODD_CASES, ODD_WORDS } from '../limits/odd-input.js';
import { harEntry, harFile, jaegerFile, lengthPrefixed } from '../sharing/files.js';
import {
  bodies,
  chunks,
  damage,
  damaged,
  headers,
  key,
  line,
  method,
  oneOf,
  options,
  prose,
  stray,
} from '../support/arbitraries.js';
import { progressExport, spansExport } from '../support/otlp-json.js';
import { repoRoot } from '../support/processes.js';
import { wireRecordings } from '../support/recordings.js';
import { call, execution } from '../support/telemetry.js';
import { runSubject } from '../support/vector-subjects.js';
import { fuzz } from './fuzz.js';

const [user, worker] = [{ name: 'user' }, { name: 'worker' }];
const fixture = (path: string) => readFileSync(join(repoRoot, 'test/fixtures', path));
const protobufs = readdirSync(join(repoRoot, 'test/fixtures/otlp')).flatMap((name) =>
  name.endsWith('.pb') ? fixture(`otlp/${name}`) : [],
);

const oddScalar = fc.constantFrom(...ODD_WORDS, '', '0', '-1', '1e999', 'NaN', 0, -1, 0.5, 1e30, -1e30, 2 ** 53, true);
const oddValue = fc.oneof(oddScalar, stray, fc.constantFrom([null], [[]], [{}]));
const oddKey = fc.oneof(key, fc.constantFrom(...ODD_WORDS));
const wire = fc.oneof(damaged, damage(bodies, oddKey, oddValue));

/** One of the originals with some bytes changed, and perhaps its end gone. */
const corrupt = (originals: Buffer[]) =>
  fc
    .tuple(
      fc.constantFrom(...originals),
      fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 }),
      fc.nat(),
      fc.boolean(),
    )
    .map(([original, changes, end, isCut]) => {
      const bytes = Buffer.from(original);
      for (const [at, byte] of changes) bytes[at % bytes.length] = byte;
      return isCut ? bytes.subarray(0, end % bytes.length) : bytes;
    });
const toBytes = (value: unknown) => Buffer.from(JSON.stringify(value));

fuzz('SSE gives the events that another parser gives', 1000, () =>
  fc.property(chunks, (pieces) => {
    const expected = [];
    const other = createParser({ onEvent: ({ event, data }) => data && expected.push([event || 'message', data]) });
    other.feed(`${Buffer.from(pieces.flat())}\n\n\n`);
    const parser = new SseParser();
    const events = [...pieces.flatMap((piece) => parser.push(Buffer.from(piece))), ...parser.end()];
    expect(events.map(({ type, data }) => [type, data])).toEqual(expected);
  }),
);

fuzz('the A2A dialects take any body, and leave it unchanged', 500, () =>
  fc.property(wire, line, headers, method, options, (body, head, sent, name, chosen) => {
    const text = JSON.stringify(body);
    runSubject('request', [head, body, sent, ['/']]);
    runSubject('reply', [name, 200, text]);
    runSubject('stream-event', ['message', text]);
    for (const subject of ['card', 'item']) runSubject(subject, [body]);
    expect(runSubject('content-payload', [body, chosen])).toBeTypeOf('object');
    expect(JSON.stringify(body)).toBe(text);
  }),
);

fuzz('redaction removes a key from any text around it', 2000, () => {
  const { text } = createRedactor();
  const secret = 'Zq7'.repeat(12);
  return fc.property(prose, oneOf('sk- ghp_ AIza xoxb-'), prose, (before, prefix, after) => {
    expect(text(`${before} ${prefix}${secret} ${after}`)).not.toContain(secret);
  });
});

fuzz('JSON is measured as deep as it is', 500, () => {
  const depthOf = (value: unknown): number =>
    typeof value === 'object' && value ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  return fc.property(fc.jsonValue({ stringUnit: fc.constantFrom(...'"\\[]{},a') }), (value) => {
    expect(measureJson(JSON.stringify(value)).depth).toBe(depthOf(value));
  });
});

fuzz('OTLP is refused with a reason, or read as records that survive an export', 300, () => {
  const requests = ODD_CASES.flatMap(({ exports }) => exports).map(({ body }) => body);
  const request = fc.oneof(
    fc.record({ encoding: fc.constant('json'), body: damage(requests, oddKey, oddValue).map(toBytes) }),
    fc.record({ encoding: fc.constant('json'), body: corrupt(requests.map(toBytes)) }),
    fc.record({ encoding: fc.constant('protobuf'), body: corrupt(protobufs) }),
  );
  return fc.property(request, (sent) => {
    for (const signal of ['traces', 'logs', 'metrics'] as const) {
      const decoded = decodeRequest({ ...sent, signal, gzipped: false });
      if (decoded.outcome !== 'decoded') expect(decoded.message).not.toBe('');
      else {
        const again = readBatch(JSON.parse(JSON.stringify(encodeRecords(decoded.batch.spans, []))), 'traces');
        expect([again.batch.spans.length, again.refusals.count]).toEqual([decoded.batch.spans.length, 0]);
      }
    }
  });
});

/** Derives and judges what was stored, and reads it as the API would. */
async function expectUsable({ store, tick, warnings }: Pipeline, traceIds: string[]) {
  await tick(Date.now());
  const ofTrace = ['getConversation', 'getConversationTimeline', 'getTrace', 'getTraceTimeline'] as const;
  for (const id of traceIds.slice(0, 3)) {
    for (const name of ofTrace) expect(await runQuery(store, name, [id])).toHaveProperty('result');
    expect(await runQuery(store, 'getDiff', [id, id])).toHaveProperty('result');
  }
  for (const name of ['findConversations', 'findTraces', 'findFindings', 'findAgents', 'findPairs'] as const) {
    expect(await runQuery(store, name, [{ limit: 5 }])).toHaveProperty('result');
  }
  expect(warnings).toEqual([]);
}

/** A new store now and then, so that a long run does not slow down. */
function pipelines() {
  let [pipeline, uses] = [openPipeline(), 0];
  return () => {
    if (++uses % 200 === 0) pipeline = openPipeline();
    return pipeline;
  };
}

fuzz('the monitor and the queries take any body and any value of an attribute', 60, () => {
  const next = pipelines();
  const changes = fc.array(fc.tuple(fc.nat(4), fc.constantFrom(...Object.values(Attr)), oddScalar), { maxLength: 5 });
  const parents = fc.array(fc.tuple(fc.nat(4), fc.nat(4)), { maxLength: 2 });
  const streamed = fc.array(wire, { maxLength: 2 });
  return fc.asyncProperty(
    method,
    wire,
    wire,
    streamed,
    changes,
    parents,
    fc.nat(9),
    async (name, request, reply, items, changed, ties, open) => {
      const attributes = { [Attr.requestBody]: JSON.stringify(request) };
      const outer = call({ from: user, to: worker, at: 0, method: name, reply, chunks: items, attributes });
      const run = execution(outer.server, items);
      const spans = [...outer.spans, run, ...call({ from: worker, to: user, at: 10, tookMs: 10, under: run }).spans];
      for (const [index, attribute, value] of changed) spans[index].attributes[attribute] = value;
      for (const [child, parent] of ties) spans[child].parentSpanId = spans[parent].spanId;
      const pipeline = next();
      for (const unfinished of spans.splice(open, 1)) await pipeline.ingest(progressExport(unfinished));
      await pipeline.ingest(spansExport(spans));
      await expectUsable(pipeline, [run.traceId]);
    },
  );
});

fuzz('a search for a text finds it, whatever it holds', 60, () => {
  const next = pipelines();
  const piece = fc.oneof(
    oneOf(`" ' * - ^ : ( ) { } + % _ \\ AND OR NOT NEAR « “ é ß 京 都 😀 a 1`),
    fc.constantFrom(' ', '\0', '\u0301'),
    fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }),
  );
  let count = 0;
  return fc.asyncProperty(fc.string({ unit: piece, maxLength: 12 }), async (words) => {
    const pipeline = next();
    const text = `marker${count++} ${words}`;
    const { client } = call({ from: user, to: worker, at: 0, text });
    await pipeline.send(client);
    expect((await pipeline.query('findConversations', { q: text })).items).toMatchObject([{ id: client.traceId }]);
  });
});

fuzz('an import gives usable records or says what is wrong', 40, () => {
  const next = pipelines();
  const { spans } = call({ from: user, to: worker, at: 0, taskId: 't', state: 'failed' });
  const hars = wireRecordings().map(({ exchanges }) => harFile(exchanges.map(harEntry)));
  const others = [jaegerFile(spans), spansExport(spans).body, JSON.parse(fixture('exports/version-1.json').toString())];
  const file = fc.oneof(
    ...[hars, ...others.map((one) => [one])].map((documents) => damage(documents, oddKey, oddValue).map(toBytes)),
    corrupt([...others.map(toBytes), gzipSync(toBytes(others[0])), protobufs[0], lengthPrefixed(protobufs[0])]),
  );
  return fc.asyncProperty(file, fc.integer({ min: 50, max: 5000 }), async (bytes, size) => {
    async function* source() {
      for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
    }
    const pipeline = next();
    for await (const piece of readFile(source())) {
      if (piece.kind === 'problem') expect(piece.message).not.toBe('');
      else {
        // Under new ids, or all but the first would be taken for repeats.
        const traceId = call({ from: user, to: worker, at: 0 }).client.traceId;
        for (const record of [...piece.batch.spans, ...piece.batch.logs]) record.traceId = traceId;
        await archiveRecords(pipeline.store, piece.batch, Date.now());
        await expectUsable(pipeline, [traceId]);
      }
    }
  });
});
