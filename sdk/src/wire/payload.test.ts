import { StreamResponse, Task } from '@a2a-js/sdk';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { bodyText, wireRecordings } from '../../../test/support/recordings.js';
import { decodeCard } from './card.js';
import { decodeErrorBody, decodeThrown } from './errors.js';
import { toWireForm } from './memory.js';
import { TASK_STATES } from './model.js';
import { decodeItem, decodeRequestMessage, decodeState, parseJson, protoStateName } from './payload.js';
import { decodeReply, replyConfirmsA2A } from './reply.js';
import { decodeParams, recognizeRequest } from './request.js';

const recordings = wireRecordings();

describe('states', () => {
  it.each([...TASK_STATES.entries()])('reads %i and both spellings of %s', (number, state) => {
    expect([number, state, protoStateName(state)].map(decodeState)).toEqual([state, state, state]);
  });

  it("reads 0.3's double L, and nothing that is not a state", () => {
    expect(decodeState('TASK_STATE_CANCELLED')).toBe('canceled');
    expect([-1, 9, 1.5, 'done', null, {}].map(decodeState)).toEqual(Array(6).fill('unknown'));
  });
});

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

  it('keep 1.0 data whose only key is `data`', () => {
    const message = { messageId: 'm', parts: [{ data: { data: { q: 1 } } }] };
    const task = { id: 't', status: {}, history: [message], artifacts: [{ parts: message.parts }] };
    const parts = [{ kind: 'data', data: { data: { q: 1 } } }];
    expect(decodeItem(task)).toMatchObject({ history: [{ parts }], artifacts: [{ parts }] });
  });

  it('honour the marks of a recorded body', () => {
    const parts = [
      { text: 'ab', 'a2ascope.omitted': 'cut', 'a2ascope.size': 9 },
      { data: {}, 'a2ascope.omitted': 'hidden' },
      { raw: '', filename: 'a.png', 'a2ascope.size': 2048 },
    ];
    expect(decodeRequestMessage({ message: { messageId: 'm', parts } })?.parts).toEqual([
      { kind: 'text', text: 'ab', omitted: 'cut' },
      { kind: 'data', data: {}, omitted: 'hidden' },
      { kind: 'file', name: 'a.png', sizeBytes: 2048 },
    ]);
  });
});

describe('items', () => {
  it('may have snake_case keys and numeric enums', () => {
    const message = { message_id: 'm', role: 2, parts: [{ text: 'Which city?' }], reference_task_ids: ['r'] };
    expect(
      decodeItem({ status_update: { task_id: 't', context_id: 'c', status: { state: 6, message } } }),
    ).toMatchObject({
      kind: 'status',
      taskId: 't',
      contextId: 'c',
      status: { state: 'input-required', message: { messageId: 'm', role: 'agent', referenceTaskIds: ['r'] } },
    });
  });

  it('may be in the 0.1 dialect', () => {
    const artifact = { index: 2, append: true, lastChunk: true, parts: [{ type: 'text', text: 'hi' }] };
    expect(decodeItem({ id: 't', sessionId: 's', status: { state: 'working' } })).toMatchObject({
      kind: 'task',
      contextId: 's',
    });
    expect(decodeItem({ id: 't', status: { state: 'working' }, final: false })).toMatchObject({
      kind: 'status',
      taskId: 't',
    });
    expect(decodeItem({ jsonrpc: '2.0', id: 1, result: { id: 't', artifact } })).toEqual({
      kind: 'artifact',
      taskId: 't',
      artifact: { artifactId: '2', parts: [{ kind: 'text', text: 'hi' }] },
      append: true,
      lastChunk: true,
    });
  });

  it.each([
    { role: 'user', content: [{ type: 'text', text: 'a chat message' }] },
    { id: '1', status: 'done' },
    { jsonrpc: '2.0', id: '1', error: { code: -32001, message: 'Task not found' } },
    null,
  ])('are not found in %j', (value) => {
    expect(decodeItem(value)).toBeUndefined();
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

  it('may be nested without limit', () => {
    const text = `${'{"task":'.repeat(100_000)}1${'}'.repeat(100_000)}`;
    expect(decodeReply('GetTask', 200, text).undecodable).toBe(true);
  });
});
