import { AgentCard } from '@a2a-js/sdk';
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from '@a2a-js/sdk/client';
import { TaskNotFoundError } from '@a2a-js/sdk/errors';
import * as oldClient from 'a2a-sdk-0.3/client';
import { A2AError } from 'a2a-sdk-0.3/server';
import { describe, expect, it } from 'vitest';
import { freePort } from '../../../test/support/processes.js';
import { decodeCard } from './card.js';
import { decodeThrown } from './errors.js';
import { decodeReply, decodeStreamEvent } from './reply.js';

const rpcError = (code: number) => JSON.stringify({ jsonrpc: '2.0', id: 1, error: { code, message: 'No' } });
const restError = (reason: string, domain = 'a2a-protocol.org') =>
  JSON.stringify({
    error: {
      code: 400,
      message: 'No',
      details: [{ '@type': 'type.googleapis.com/google.rpc.ErrorInfo', reason, domain }],
    },
  });

describe('a reply', () => {
  it.each([
    [200, rpcError(-32001), { layer: 'rpc', type: 'TASK_NOT_FOUND', code: -32001, message: 'No' }],
    [200, rpcError(-32603), { layer: 'rpc', type: '-32603', code: -32603, message: 'No' }],
    [200, rpcError(429), { layer: 'rpc', type: '429', code: 429, message: 'No' }],
    [409, '{"code":-32002,"message":"No"}', { layer: 'rpc', type: 'TASK_NOT_CANCELABLE', code: -32002, message: 'No' }],
    [
      400,
      restError('VERSION_NOT_SUPPORTED'),
      { layer: 'rpc', type: 'VERSION_NOT_SUPPORTED', code: -32009, message: 'No' },
    ],
    [403, restError('API_KEY_INVALID', 'gateway.example'), { layer: 'http', type: '403', message: 'No' }],
    [401, '{"detail":"Log in"}', { layer: 'http', type: '401', message: 'Log in' }],
    [
      502,
      '<title>502</title><h1>502 Bad Gateway</h1><hr>nginx',
      { layer: 'http', type: '502', message: '502 Bad Gateway' },
    ],
    [413, '<pre>Too large<br> at readStream</pre>', { layer: 'http', type: '413', message: 'Too large' }],
    [503, '', { layer: 'http', type: '503', message: 'HTTP 503' }],
  ])('of %i with %s is an error', (status, text, error) => {
    expect(decodeReply('SendMessage', status, text).error).toEqual(error);
  });

  it('is undecodable when it claims success with a page', () => {
    expect(decodeReply('SendMessage', 200, '<h1>Log in</h1>')).toEqual({ body: '<h1>Log in</h1>', undecodable: true });
  });

  it('is no error when a card is unchanged, or when a webhook answers in its own way', () => {
    expect(decodeReply('GetAgentCard', 304, '')).toEqual({});
    expect(decodeReply('PushNotification', 200, '{"code":-1}')).toEqual({ body: { code: -1 } });
  });

  it('may be an error frame that is only text', () => {
    expect(decodeStreamEvent({ type: 'error', data: 'Overloaded', truncated: false }).error).toEqual({
      layer: 'rpc',
      type: 'Error',
      message: 'Overloaded',
    });
  });
});

describe('what is thrown', () => {
  const url = 'http://agent.example';
  const clients = {
    async '1.x'(protocolBinding: string, fetchImpl: typeof fetch) {
      const transports = [new JsonRpcTransportFactory({ fetchImpl }), new RestTransportFactory({ fetchImpl })];
      const card = AgentCard.fromJSON({ supportedInterfaces: [{ url, protocolBinding, protocolVersion: '1.0' }] });
      return (await new ClientFactory({ transports }).createFromAgentCard(card)).getTask({ tenant: '', id: 't' });
    },
    async '0.3'(binding: string, fetchImpl: typeof fetch) {
      const Transport = binding === 'JSONRPC' ? oldClient.JsonRpcTransport : oldClient.RestTransport;
      return new Transport({ endpoint: url, fetchImpl }).getTask({ id: 't' });
    },
  };

  it.each([
    ['1.x', 'JSONRPC', 200, rpcError(-32001)],
    ['1.x', 'JSONRPC', 200, rpcError(-32603)],
    ['1.x', 'JSONRPC', 200, rpcError(-32601)],
    ['1.x', 'JSONRPC', 502, 'Bad Gateway'],
    ['1.x', 'HTTP+JSON', 400, restError('VERSION_NOT_SUPPORTED')],
    ['1.x', 'HTTP+JSON', 401, 'Log in'],
    ['1.x', 'HTTP+JSON', 500, '{"error":{"code":500,"status":"INTERNAL","message":"unknown exception"}}'],
    ['0.3', 'JSONRPC', 200, rpcError(-32007)],
    ['0.3', 'JSONRPC', 200, rpcError(-32603)],
    ['0.3', 'JSONRPC', 502, 'Bad Gateway'],
    ['0.3', 'HTTP+JSON', 404, '{"code":-32001,"message":"No"}'],
    ['0.3', 'HTTP+JSON', 400, '{"code":-32007,"message":"No"}'],
    ['0.3', 'HTTP+JSON', 400, restError('VERSION_NOT_SUPPORTED')],
  ] as const)(
    'by the %s %s client for %i %s has the layer and type of that reply',
    async (version, binding, status, text) => {
      const thrown = await clients[version](binding, async () => new Response(text, { status })).catch(
        (error) => error,
      );
      const { layer, type } = decodeReply('GetTask', status, text).error ?? {};
      expect(decodeThrown(thrown)).toMatchObject({ layer, type });
    },
  );

  it("by either version's handler has its reason", () => {
    for (const thrown of [new TaskNotFoundError(), A2AError.taskNotFound('t')]) {
      expect(decodeThrown(thrown)).toMatchObject({ layer: 'rpc', type: 'TASK_NOT_FOUND', code: -32001 });
    }
  });

  it('by fetch names the cause, not "fetch failed"', async () => {
    const closed = `http://127.0.0.1:${await freePort()}`;
    expect(decodeThrown(await fetch(closed).catch((error) => error))).toEqual({
      layer: 'connection',
      type: 'ECONNREFUSED',
      message: expect.stringContaining('127.0.0.1'),
    });
    const aborted = await fetch(closed, { signal: AbortSignal.abort() }).catch((error) => error);
    expect(decodeThrown(aborted)).toMatchObject({ layer: 'connection', type: 'AbortError' });
  });

  it.each([
    [14, 'connection', 'UNAVAILABLE'],
    [16, 'rpc', 'UNAUTHENTICATED'],
  ])('by gRPC with status %i is a %s error', (code, layer, type) => {
    const cause = Object.assign(new Error('No'), { code, details: 'No', metadata: {} });
    expect(decodeThrown(new Error('gRPC error', { cause }))).toEqual({ layer, type, message: 'No' });
  });

  it('by anything else keeps its name, in the layer that the caller gives', () => {
    expect(decodeThrown(new RangeError('No'))).toEqual({ layer: 'rpc', type: 'RangeError', message: 'No' });
    expect(decodeThrown('No', 'connection')).toEqual({ layer: 'connection', type: 'Error', message: 'No' });
  });
});

describe('a card', () => {
  it('that serves both versions lists each endpoint once', () => {
    const url = 'http://agent.example/rpc';
    const card = {
      name: 'Echo',
      url,
      additionalInterfaces: [{ url, transport: 'JSONRPC' }],
      supportedInterfaces: ['1.0', '0.3'].map((protocolVersion) => ({
        url,
        protocolBinding: 'JSONRPC',
        protocolVersion,
      })),
    };
    expect(decodeCard(card)).toEqual({
      name: 'Echo',
      dialect: '1.0',
      endpoints: ['1.0', '0.3'].map((dialect) => ({ url, binding: 'JSONRPC', dialect })),
    });
  });

  it('of 0.1 is known by its `authentication`', () => {
    expect(decodeCard({ name: 'Echo', skills: [], authentication: { schemes: [] } })?.dialect).toBe('0.1');
  });
});
