/** Asks an endpoint for a task that cannot exist. An agent says that it has none, and nothing is started. */

import { randomUUID } from 'node:crypto';
import type { CardEndpoint } from '#sdk/wire/card';
import { decodeErrorBody } from '#sdk/wire/errors';
import { field, isObject } from '#sdk/wire/json';
import { parseAddress, shown } from '../../findings/cards/addresses.js';
import { quote } from '../../findings/wording.js';
import { PROBE_TASK_PREFIX } from '../../model/probes.js';
import type { Answer, Attempt, Dialler } from './dialler.js';
import type { Result } from './result.js';

const METHOD_NOT_FOUND = -32601;

type Verdict = Omit<Result, 'name'>;

export async function tryEndpoint(dialler: Dialler, endpoint: CardEndpoint, declaresAuth: boolean): Promise<Result> {
  const { message, ...verdict } = await judge(dialler, endpoint, declaresAuth);
  const label = `${shown(endpoint.url)} (${shown(endpoint.binding)}, A2A ${endpoint.dialect})`;
  return { name: 'address', message: `${label} ${message}.`, ...verdict };
}

async function judge(dialler: Dialler, endpoint: CardEndpoint, declaresAuth: boolean): Promise<Verdict> {
  const { binding, dialect } = endpoint;
  if (!['JSONRPC', 'HTTP+JSON', 'GRPC'].includes(binding))
    return { level: 'note', message: 'has a binding that cannot be tried' };
  // gRPC takes port 443 where none is given.
  const url =
    binding === 'GRPC'
      ? parseAddress(/:\/\/|:\d+$/.test(endpoint.url) ? endpoint.url : `${endpoint.url}:443`)
      : URL.parse(endpoint.url);
  if (!url?.hostname) return { level: 'note', message: 'was not tried, since it names no host' };

  const reply = binding === 'GRPC' ? await dialler.knock(url) : await askForTask(dialler, url, endpoint);
  if (reply.kind === 'open') return { level: 'ok', message: 'takes connections' };
  if (reply.kind === 'other host') {
    const why = reply.url.host === url.host ? 'is on another host' : `redirects to ${shown(reply.url.host)}`;
    return { level: 'note', message: `${why}, which is tried only with --other-hosts` };
  }
  if (reply.kind === 'failed') {
    const fix =
      'Put in the card the address at which callers reach the agent, which may not be the one that it listens on.';
    return { level: 'error', message: `cannot be reached: ${reply.reason}`, fix };
  }
  if (reply.status === 401 || reply.status === 403) {
    const message = `asks for credentials (HTTP ${reply.status})`;
    if (declaresAuth)
      return { level: 'note', message: `${message}, as the card says. Pass them with --header to go further` };
    return {
      level: 'warning',
      message: `${message}, but the card names none`,
      fix: 'Declare them in securitySchemes.',
    };
  }
  if (speaksA2A(reply)) return { level: 'ok', message: 'answers' };

  const other = dialect === '1.0' ? '0.3' : '1.0';
  const second = await askForTask(dialler, url, { ...endpoint, dialect: other });
  if (second.kind === 'answer' && speaksA2A(second)) {
    const fix = `State A2A ${other} for it in the card, or have the agent serve ${dialect} too.`;
    return { level: 'error', message: `speaks A2A ${other}, and not the ${dialect} that the card states`, fix };
  }
  const said = decodeErrorBody(reply.json)?.message;
  return {
    level: 'error',
    message: `does not answer as an agent would: HTTP ${reply.status}${said ? `, ${quote(said)}` : ''}`,
    fix: `Check that the card gives the path at which the ${binding} handler is mounted.`,
  };
}

function askForTask(dialler: Dialler, url: URL, { binding, dialect, tenant }: CardEndpoint): Promise<Attempt> {
  const id = PROBE_TASK_PREFIX + randomUUID();
  const isCurrent = dialect === '1.0';
  const headers: Record<string, string> = isCurrent ? { 'a2a-version': '1.0' } : {};
  if (binding === 'HTTP+JSON') {
    const prefix = `${tenant ? `/${encodeURIComponent(tenant)}` : ''}${isCurrent ? '' : '/v1'}`;
    const pathname = `${url.pathname.replace(/\/+$/, '')}${prefix}/tasks/${id}`;
    return dialler.request(Object.assign(new URL(url), { pathname }), { headers });
  }
  const body = {
    jsonrpc: '2.0',
    id: 1,
    method: isCurrent ? 'GetTask' : 'tasks/get',
    params: { id, tenant: tenant || undefined },
  };
  return dialler.request(url, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
}

function speaksA2A({ json, text }: Answer): boolean {
  const error = decodeErrorBody(json);
  if (error?.type === 'VERSION_NOT_SUPPORTED' || error?.code === METHOD_NOT_FOUND) return false;
  // A web framework's own 404 may repeat the path, with its "tasks".
  const saysNoTask = isObject(json) && !text.includes('/tasks/') && /task.{0,80}not.?found/i.test(text);
  return field(json, 'jsonrpc') === '2.0' || error?.type === 'TASK_NOT_FOUND' || saysNoTask;
}
