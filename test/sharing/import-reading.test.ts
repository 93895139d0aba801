import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { JsonScanner } from '../../collector/src/import/json-scanner.js';
import { messageType } from '../../collector/src/otlp/protocol.js';
import { harFile, jaegerFile, lengthPrefixed } from './files.js';

import { asked, fixture, harOf, lines, otlp, read, spans } from './importing.js';

describe('a file as people save it gives the same records', () => {
  const utf16 = (text: string) => Buffer.from(text, 'utf16le');
  const pretty = (text: string) => text.replace(/^.+$/gm, (line) => JSON.stringify(JSON.parse(line), null, '\t'));
  const SAVES: Record<string, (text: string) => string | Buffer> = {
    'with a BOM': (text) => `\ufeff${text}`,
    'as UTF-16': (text) => utf16(`\ufeff${text}\r\n`),
    'as big-endian UTF-16': (text) => utf16(`\ufeff${text}`).swap16(),
    'as UTF-16 without a BOM': (text) => utf16(text),
    'with blank lines': (text) => `\n\n${text.replaceAll('\n', '\n \n\n')}\n\n`,
    'pretty-printed with CRLF': (text) => pretty(text).replaceAll('\n', '\r\n'),
    gzipped: (text) => gzipSync(text),
    'gzipped twice, as UTF-16': (text) => gzipSync(gzipSync(utf16(`\ufeff${pretty(text)}`))),
    'in an array': (text) => `[\n${text.split('\n').join(',\n')}]`,
  };
  test.each([
    ['OTLP JSON', JSON.stringify(otlp)],
    ['JSON lines', lines.join('\n')],
    ["Jaeger's JSON", JSON.stringify(jaegerFile(spans))],
    ['a HAR', JSON.stringify(harOf('1.3.0-jsonrpc-failed-stream'))],
    ['an export', JSON.stringify(JSON.parse(fixture('exports/version-1.json').toString()))],
  ])('%s', async (_, text) => {
    const expected = await read(text);
    expect(expected).toMatchObject({ problems: [], spans: expect.arrayContaining([expect.anything()]) });
    for (const [how, save] of Object.entries(SAVES)) expect(await read(save(text)), how).toEqual(expected);
  });
});

test("JSON lines and Jaeger's download give the spans of the OTLP that they came from", async () => {
  const { spans: expected } = await read(JSON.stringify(otlp));
  expect(await read(lines.join('\n'))).toMatchObject({ spans: expected, formats: new Set(['otlp-json']) });
  expect(await read(JSON.stringify(jaegerFile(spans)))).toMatchObject({
    spans: expected,
    formats: new Set(['jaeger']),
  });
});

test("protobuf is read alone, gzipped, and in the file exporter's frames, where signals are mixed", async () => {
  const real = fixture('otlp/py1.1.0-stream-server.pb');
  const { spans: expected } = await read(fixture('otlp/py1.1.0-stream-server.json'));
  const idsOf = (list) => list.map(({ traceId, spanId, name }) => [traceId, spanId, name]);
  for (const file of [real, gzipSync(real), lengthPrefixed(real), gzipSync(lengthPrefixed(real))]) {
    const found = await read(file);
    expect([idsOf(found.spans), found.problems]).toEqual([idsOf(expected), []]);
  }
  const encode = (signal, body) => messageType(signal).encode(body).finish();
  const log = encode('logs', { resourceLogs: [{ scopeLogs: [{ logRecords: [{ body: { stringValue: 'said' } }] }] }] });
  const metrics = [{ name: 'sixteen.letters.', gauge: { dataPoints: [{ asDouble: 1.5 }] } }];
  const metric = encode('metrics', { resourceMetrics: [{ scopeMetrics: [{ metrics }] }] });
  expect(await read(lengthPrefixed(log, real, metric))).toMatchObject({
    ...{ spans: { length: expected.length }, logs: [{ body: 'said' }], problems: [] },
    metrics: [{ point: { values: { value: 1.5 } } }],
  });
  expect(await read(lengthPrefixed(log, real).subarray(0, -5))).toMatchObject({
    logs: [{ body: 'said' }],
    problems: [`byte ${log.length + 4}: the file ends inside this protobuf message`],
  });
});

describe('a damaged file gets its line and the cause', () => {
  const pretty = JSON.stringify(otlp, null, 2).split('\n');
  const withLine = (index: number, change: (line: string) => string) =>
    pretty.with(index, change(pretty[index])).join('\r\n');
  const second = (line: string) => [lines[0], '', line, lines[2]].join('\n');
  test.each([
    ['a line cut in a string', second(lines[1].slice(0, 5)), 2, 'line 3: the line ends inside a string'],
    [
      'a line cut after a bracket',
      second('{"resourceSpans":['),
      2,
      'line 3: the line ends before its JSON is complete',
    ],
    ['a line of text', second('panic: oops'), 2, 'line 3: expected a JSON object, but found "p"'],
    [
      'a bad id',
      second(lines[1].replace(asked.server.spanId, 'xyz')),
      2,
      /^line 3: resourceSpans\[0]\S+spans\[0]: spanId must be 8 bytes/,
    ],
    [
      'a last line that is cut',
      `${lines[0]}\n${lines[1].slice(0, -2)}`,
      1,
      'line 2: the file ends before its JSON is complete',
    ],
    [
      'a missing comma',
      withLine(6, (line) => line.replace(',', '')),
      0,
      'line 8: expected "," or "}", but found "\\""',
    ],
    [
      'a trailing comma',
      withLine(8, (line) => `${line},`),
      0,
      'line 10: expected a key in double quotes, but found "}"',
    ],
    [
      'Latin-1',
      Buffer.from(`${lines[2].replace(/[^ -~]/g, '')}\n{"a": "é"}`, 'latin1'),
      1,
      /^line 2: the text is not valid UTF-8/,
    ],
    ['gzip that is cut', gzipSync(lines.join('\n')).subarray(0, 30), 0, /gzip data is damaged/],
    ['other JSON', '\n{"name": "x"}', 0, /^line 2: this is not an a2ascope export, .* keys are "name"$/],
    ['snake case', '{"resource_spans": []}', 0, /lowerCamelCase/],
    ['CSV', 'id,status\n1,2', 0, /^this is not .*: it begins with "id,status/],
    ['a zip archive', 'PK\x03\x04', 0, /zip archive/],
    ['nothing', '', 0, 'the file is empty'],
    ['a HAR of other traffic', JSON.stringify(harFile([])), 0, /no A2A traffic/],
  ])('%s', async (_, file, spanCount, cause) => {
    const problems = [typeof cause === 'string' ? cause : expect.stringMatching(cause)];
    expect(await read(file)).toMatchObject({ spans: { length: spanCount }, problems });
  });

  test('the scanner takes exactly the objects that JSON.parse takes', () => {
    const edit = fc.tuple(fc.nat(), fc.nat(1), fc.constantFrom('', ...'{}[]",:\\ 0e-.\nx'));
    fc.assert(
      fc.property(fc.jsonValue(), fc.array(fc.jsonValue()), fc.option(edit), (other, list, change) => {
        let text = JSON.stringify({ other, list, pad: 'p'.repeat(600) });
        if (change)
          text =
            text.slice(0, change[0] % (text.length - 600)) +
            change[2] +
            text.slice((change[0] % (text.length - 600)) + change[1]);
        const scanner = new JsonScanner(['list']);
        const found = [...text.match(/[\s\S]{1,7}/g).flatMap((piece) => scanner.push(piece)), ...scanner.end()];
        let parsed: Record<string, unknown>;
        try {
          parsed = JSON.parse(text);
        } catch {
          expect(found.map(({ kind }) => kind)).toContain('damage');
          return;
        }
        const items = found.slice(0, -1).map(({ value }) => value);
        expect({ ...found.at(-1).value, ...(items.length > 0 && { list: items }) }).toEqual(parsed);
      }),
      { numRuns: 1000 },
    );
  });
});
