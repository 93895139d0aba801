import { AgentCard } from '@a2a-js/sdk';
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from '@a2a-js/sdk/client';
import { TaskNotFoundError } from '@a2a-js/sdk/errors';
import * as oldClient from 'a2a-sdk-0.3/client';
import { A2AError } from 'a2a-sdk-0.3/server';
import { describe, expect, it } from 'vitest';
import { freePort } from '../../../test/support/processes.js';
import { decodeThrown } from './errors.js';
import { decodeReply } from './reply.js';

const rpcError = (code: number) => JSON.stringify({ jsonrpc: '2.0', id: 1, error: { code, message: 'No' } });
const restError = (reason: string) =>
  JSON.stringify({
    error: {
      code: 400,
      message: 'No',
      details: [{ '@type': 'type.googleapis.com/google.rpc.ErrorInfo', reason, domain: 'a2a-protocol.org' }],
    },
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
