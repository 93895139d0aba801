import { describe, expect, test } from 'vitest';
import { openPipeline } from '../collector/pipeline.js';
import { harEntry, harFile } from './files.js';

import { harOf, importInto, read, recording, recordings } from './importing.js';

describe('a HAR', () => {
  test('of each recorded SDK and dialect gives each A2A exchange, decoded', async () => {
    for (const { name, exchanges } of recordings.filter(({ name }) => !/parse-error|method-not-found/.test(name))) {
      const found = await read(JSON.stringify(harOf(name)));
      expect([found.spans.length, found.problems], name).toEqual([exchanges.length, []]);
      expect(
        found.spans.filter(({ attributes }) => attributes['a2a.method.name'] === 'Unknown'),
        name,
      ).toEqual([]);
    }
  });

  test.each([
    ['0.3.14-jsonrpc-input-required', { status: 'completed', findings: [] }],
    ['1.3.0-rest-nonblocking-poll', { status: 'completed', findings: [] }],
    ['py1.1.0-jsonrpc-stream', { status: 'completed', findings: [] }],
    ['1.3.0-jsonrpc-failed-stream', { status: 'failed', findings: [{ kind: 'task-failed' }] }],
  ])('of %s is one conversation, and one after a second import', async (name, expected) => {
    const pipeline = openPipeline();
    await importInto(pipeline, harOf(name));
    expect(await importInto(pipeline, harOf(name))).toMatchObject({ format: 'har', changed: false });
    expect(await pipeline.conversations()).toMatchObject([expected]);
  });

  test('whose writer has put its numbers in quotes gives the same spans', async () => {
    const har = harOf('1.3.0-jsonrpc-failed-stream');
    const quoted = JSON.stringify(har, (_, value) => (typeof value === 'number' ? String(value) : value));
    expect(await read(quoted)).toEqual(await read(JSON.stringify(har)));
  });

  test('leaves its secrets and its other traffic behind, and a body that the browser left out is no fault', async () => {
    const [{ request, response }] = recording('1.3.0-jsonrpc-failed-stream').exchanges;
    const params = { ...request.body.params, metadata: { password: 'SECRET1' } };
    const headers = {
      ...request.headers,
      Cookie: 'sid=SECRET2',
      Authorization: 'Bearer SECRET3',
      'X-Api-Key': 'SECRET4',
    };
    const secretive = {
      request: { ...request, url: `${request.url}?access_token=SECRET5`, headers, body: { ...request.body, params } },
      response: { ...response, sse: '', headers: { ...response.headers, 'Set-Cookie': 'sid=SECRET6' } },
    };
    const login = { request: { method: 'POST', url: 'http://127.0.0.1:9/login', body: { user: 'SECRET7' } } };
    const entries = [secretive, login].map((one, index) => harEntry(one, index));
    Object.assign(entries[0].request, { cookies: [{ name: 'sid', value: 'SECRET8' }] });

    const pipeline = openPipeline();
    const { spans: count, conversationIds } = await importInto(pipeline, harFile(entries));
    const stored = JSON.stringify(await pipeline.store.getTraces(conversationIds));
    expect([count, stored.match(/SECRET\d/g)]).toEqual([1, null]);
    expect(stored).toContain('Bearer [redacted]');
    expect(await pipeline.conversations()).toMatchObject([{ title: 'throw', findings: [] }]);
  });
});
