import { StreamResponse, Task } from '@a2a-js/sdk';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { bodyText, wireRecordings } from '../../../test/support/recordings.js';
import { decodeCard } from './card.js';
import { decodeErrorBody, decodeThrown } from './errors.js';
import { toWireForm } from './memory.js';
import { decodeItem, decodeRequestMessage, decodeState, parseJson } from './payload.js';
import { replyConfirmsA2A } from './reply.js';
import { decodeParams, recognizeRequest } from './request.js';

const recordings = wireRecordings();

describe('parts', () => {
  it.each(recordings.filter((recording) => recording.case === 'part-kinds'))('are the same in $name', (recording) => {
    const named = (name: string) => (recording.name.startsWith('0.3.14-rest') ? undefined : name);
    expect(decodeRequestMessage(recording.exchanges[0]?.request.body)?.parts).toEqual([
      { kind: 'text', text: 'parts' },
      { kind: 'data', data: { q: 1 } },
      { kind: 'file', name: named('hello.txt'), mediaType: 'text/plain', sizeBytes: 5 },
      {
        kind: 'file',
        name: named('report.pdf'),
        mediaType: 'application/pdf',
        url: 'https://files.example/report.pdf',
      },
    ]);
  });
});

describe('the in-memory shape of the 1.x SDK', () => {
  const items = recordings
    .filter(({ name }) => /^1\.3\.0-/.test(name) && !name.includes('-to-'))
    .flatMap(({ exchanges }) => exchanges)
    .flatMap(({ response }) => response?.sse?.match(/(?<=^data: ).*/gm) ?? [bodyText(response?.body)])
    .map((text) => parseJson(text) as { result?: object } | undefined)
    .map((body) => StreamResponse.fromJSON(body?.result ?? body ?? {}))
    .filter(({ payload }) => payload);

  it('becomes what the SDK itself would send, from a stream or from the event bus', () => {
    expect(items.length).toBeGreaterThan(50);
    for (const item of items) {
      expect(toWireForm(item)).toEqual(StreamResponse.toJSON(item));
      expect(toWireForm({ kind: item.payload?.$case, data: item.payload?.value })).toEqual(StreamResponse.toJSON(item));
    }
  });

  it("leaves the user's own data alone", () => {
    const own = { state: 3, role: 1, empty: '', payload: { $case: 'x', value: 1 } };
    const wire = { id: 't', metadata: own, artifacts: [{ parts: [{ data: own }, { text: '' }] }] };
    expect(toWireForm(Task.fromJSON(wire))).toEqual(wire);
  });

  it("leaves 0.3's objects as they are", () => {
    const event = { kind: 'artifact-update', taskId: 't', append: false, artifact: { parts: [] } };
    expect(toWireForm(event)).toEqual(event);
  });
});

describe('any input', () => {
  const names = `id taskId status state message task result params error code parts content text data file raw artifact
    artifacts history role messageId kind name supportedInterfaces url method jsonrpc cause`.split(/\s+/);
  const likely = fc.anything({
    key: fc.constantFrom(...names),
    maxDepth: 5,
    withBigInt: true,
    withNullPrototype: true,
  });
  const cyclic: Record<string, unknown> = {};
  Object.assign(cyclic, { task: cyclic, cause: cyclic, status: cyclic, result: cyclic });
  const revoked = Proxy.revocable({}, {});
  revoked.revoke();

  function decodeEveryWay(value: unknown): void {
    for (const decode of [decodeItem, decodeRequestMessage, decodeState, decodeCard, decodeErrorBody, toWireForm]) {
      decode(value);
    }
    decodeParams('SendMessage', value);
    replyConfirmsA2A('GetTask', {}, value);
    recognizeRequest({ method: 'POST', url: '/', headers: {} }, value);
    expect(decodeThrown(value).type).toMatch(/^[\w.+-]+$/);
  }

  it('is decoded without a throw', () => {
    fc.assert(fc.property(likely, decodeEveryWay), { seed: 1, numRuns: 2000 });
    for (const value of [cyclic, revoked.proxy, Symbol('thrown')]) decodeEveryWay(value);
  });
});
