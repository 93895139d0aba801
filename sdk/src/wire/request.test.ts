import { describe, expect, it } from 'vitest';
import { bodyText, wireRecordings } from '../../../test/support/recordings.js';
import { parseJson } from './payload.js';
import { replyConfirmsA2A } from './reply.js';
import { decodeParams, type HeaderMap, mightBeA2A, recognizeRequest } from './request.js';

const JSON_TYPE = { 'content-type': 'application/json' };
const V1 = { 'a2a-version': '1.0' };
const message = { messageId: 'm', role: 'ROLE_USER', parts: [{ text: 'hi' }] };

function recognize(line: string, body?: unknown, headers: HeaderMap = {}, knownPaths: string[] = []) {
  const [method = '', url = ''] = line.split(' ');
  return recognizeRequest({ method, url, headers: { ...JSON_TYPE, ...headers } }, body, knownPaths);
}
const rpc = (method: string, params?: unknown) => ({ jsonrpc: '2.0', id: 1, method, params });

describe('operations', () => {
  it.each([
    ['POST /a/b/message:send', 'SendMessage', '1.0', '/a/b'],
    ['POST /message%3Astream?x=1', 'SendStreamingMessage', '1.0', ''],
    ['POST http://agent.example/a/v1/message:send', 'SendMessage', '0.3', '/a'],
    ['GET /v1/tasks/t:subscribe', 'SubscribeToTask', '0.3', ''],
    ['POST /tasks/t/pushNotificationConfigs', 'CreateTaskPushNotificationConfig', '1.0', ''],
    ['GET /tasks/t/pushNotificationConfigs/', 'ListTaskPushNotificationConfigs', '1.0', ''],
    ['GET /v1/tasks/t/pushNotificationConfigs/c', 'GetTaskPushNotificationConfig', '0.3', ''],
    ['DELETE /tasks/t/pushNotificationConfigs/c', 'DeleteTaskPushNotificationConfig', '1.0', ''],
    ['GET /a/extendedAgentCard', 'GetExtendedAgentCard', '1.0', '/a'],
    ['GET /a/.well-known/agent.json', 'GetAgentCard', '0.3', '/a'],
    ['GET /.well-known/agent-card.json?assistant_id=7', 'GetAgentCard', '0.3', ''],
    ['GET /tasks?A2A-Version=1.0', 'ListTasks', '1.0', ''],
  ])('%s is %s', (line, method, dialect, mountPath) => {
    expect(recognize(line, { message })).toMatchObject({ verdict: 'a2a', request: { method, dialect, mountPath } });
  });

  it('reads 0.1, where the ids lie beside the message', () => {
    const params = { id: 't', sessionId: 's', message: { role: 'user', parts: [{ type: 'text', text: 'hi' }] } };
    expect(recognize('POST /', rpc('tasks/sendSubscribe', params))).toMatchObject({
      verdict: 'a2a',
      request: { method: 'SendStreamingMessage', dialect: '0.1', taskId: 't', contextId: 's' },
    });
  });

  it('takes a /v1 mount for 1.0 when the header says so', () => {
    expect(recognize('GET /v1/tasks/a%2Fb', undefined, V1)).toMatchObject({
      request: { dialect: '1.0', mountPath: '/v1', taskId: 'a/b' },
    });
  });

  it('finds the tenant in the parameters, or after a known mount path', () => {
    const expected = { request: { tenant: 'acme', mountPath: '/rest' } };
    expect(recognize('POST /rest', rpc('SendMessage', { tenant: 'acme', message }))).toMatchObject(expected);
    expect(recognize('POST /rest/acme/message:send', { tenant: 'acme', message })).toMatchObject(expected);
    expect(recognize('GET /rest/acme/tasks/t', undefined, V1, ['/rest/'])).toMatchObject(expected);
  });

  it.each([
    [{ message }, false],
    [{ message, configuration: {} }, false],
    [{ message, configuration: { return_immediately: true } }, true],
    [{ message, configuration: { blocking: false } }, true],
    [{ message: { messageId: 'm', content: [] }, configuration: {} }, true],
    [{ message: { messageId: 'm', content: [] }, configuration: { blocking: true } }, false],
  ])('tells whether %j asks not to wait', (params, expected) => {
    expect(decodeParams('SendMessage', params).returnImmediately).toBe(expected);
  });

  it("reads the task from 0.3's gRPC resource names", () => {
    expect(decodeParams('GetTaskPushNotificationConfig', { name: 'tasks/t/pushNotificationConfigs/c' }).taskId).toBe(
      't',
    );
  });
});

describe('other traffic', () => {
  it.each([
    ['POST /', rpc('eth_getBalance', ['0x0', 'latest'])],
    ['POST /', [rpc('eth_blockNumber'), rpc('eth_chainId')]],
    ['POST /mcp', rpc('tools/call', { name: 'search' })],
    ['POST /mcp', rpc('tasks/get', { taskId: 't' })],
    ['POST /mcp', rpc('tasks/cancel', { taskId: 't' })],
    ['POST /mcp', rpc('tasks/result', { taskId: 't' })],
    ['POST /', rpc('constructor')],
    ['POST /v1/projects/p/messages:send', { message: { token: 'device' } }],
    ['POST /v1/chat/completions', { messages: [{ role: 'user', content: 'hi' }] }],
    ['POST /prompt', { message }],
    ['POST /tasks', { task: { id: '1', status: { state: 'completed' } } }],
    ['POST /login', undefined],
    ['DELETE /tasks/1', undefined],
  ])('%s with %j is not A2A', (line, body) => {
    expect(recognize(line, body)).toEqual({ verdict: 'other' });
  });

  it('is ruled out from its head where possible', () => {
    expect(mightBeA2A({ method: 'GET', url: '/index.html', headers: {} })).toBe(false);
    expect(mightBeA2A({ method: 'POST', url: '/', headers: { 'content-type': 'multipart/form-data' } })).toBe(false);
    expect(mightBeA2A({ method: 'POST', url: '/', headers: { ...JSON_TYPE, 'mcp-session-id': 's' } })).toBe(false);
    expect(mightBeA2A({ method: 'post', url: '/', headers: { 'content-type': 'text/plain;charset=UTF-8' } })).toBe(
      true,
    );
  });

  it('stays MCP on an endpoint that also speaks A2A', () => {
    expect(recognize('POST /rpc', rpc('tools/list'), {}, ['/rpc']).verdict).toBe('other');
  });
});

describe('an ambiguous request', () => {
  it.each([
    ['GET /api/tasks/1', undefined, { id: '1', title: 'Buy milk', status: 'completed' }],
    ['GET /api/tasks/1', undefined, { id: '1', status: { state: 'completed' } }],
    ['GET /api/tasks/1', undefined, { error: { code: 404, message: 'Not found' } }],
    ['GET /api/tasks', undefined, { tasks: [] }],
    ['POST /api/tasks/1:cancel', {}, {}],
    ['GET /api/v1/card', undefined, { name: 'A. Holder', number: '4242' }],
    ['POST /api', rpc('tasks/list'), { jsonrpc: '2.0', result: { tasks: [{ taskId: 't', status: 'working' }] } }],
    ['POST /api', rpc('tasks/list'), { jsonrpc: '2.0', error: { code: -32001, message: 'Request timed out' } }],
    ['POST /api', rpc('GetTask', { id: '1' }), { jsonrpc: '2.0', result: { id: '1', done: true } }],
  ])('%s is settled by a header or a known path, and not by a foreign reply', (line, body, reply) => {
    const recognition = recognize(line, body);
    if (recognition.verdict !== 'ambiguous') return expect.fail(`It was taken for ${recognition.verdict}`);
    expect(replyConfirmsA2A(recognition.request.method, JSON_TYPE, reply)).toBe(false);
    expect(recognize(line, body, V1).verdict).toBe('a2a');
    expect(recognize(line, body, {}, ['/api']).verdict).toBe('a2a');
  });

  it("is not claimed by an agent mounted above the app's own routes", () => {
    expect(recognize('GET /todo/tasks/1', undefined, {}, ['/']).verdict).toBe('ambiguous');
  });

  it('is confirmed by the reply in every recording of a real operation', () => {
    const confirmed = wireRecordings()
      .flatMap(({ exchanges }) => exchanges)
      .flatMap(({ request, response }) => {
        const recognition = recognizeRequest(request, parseJson(bodyText(request.body)));
        if (recognition.verdict !== 'ambiguous' || recognition.request.method === 'Unknown') return [];
        return replyConfirmsA2A(recognition.request.method, {}, response?.body);
      });
    expect(new Set(confirmed)).toEqual(new Set([true]));
  });
});

describe('A2A that cannot be decoded', () => {
  it.each([
    ['POST /message:send', undefined, {}],
    ['POST /known', rpc('message/send', { message: 'hi' }), {}],
    ['POST /', [rpc('message/send', { message })], {}],
    ['POST /', undefined, V1],
    ['POST /known', undefined, {}],
    ['POST /hook', { done: true }, { 'x-a2a-notification-token': 't' }],
  ])('%s with %j is told from other traffic', (line, body, headers) => {
    expect(recognize(line, body, headers, ['/known']).verdict).toBe('undecodable');
  });
});

describe('a push', () => {
  it.each([
    [{ kind: 'task', id: 't', contextId: 'c', status: { state: 'working' } }, {}, '0.3'],
    [{ statusUpdate: { taskId: 't', status: { state: 'TASK_STATE_COMPLETED' } } }, {}, '1.0'],
    [{ message: { ...message, taskId: 't' } }, { 'content-type': 'application/a2a+json' }, '1.0'],
  ])('is known by its body: %j', (body, headers, dialect) => {
    expect(recognize('POST /hook', body, headers)).toMatchObject({
      verdict: 'a2a',
      request: { method: 'PushNotification', dialect, taskId: 't' },
    });
  });
});
