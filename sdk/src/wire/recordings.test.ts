// Holds the decoders to test/fixtures/wire-expected, which any language's SDK can share. Those files were written by
// this code (`vitest -u`), so each is also checked against what the recording's own client reported.

import { describe, expect, it } from 'vitest';
import { bodyText, type Exchange, type WireRecording, wireRecordings } from '../../../test/support/recordings.js';
import { decodeThrown } from './errors.js';
import { describeItem, parseJson } from './payload.js';
import { decodeReply, decodeStreamEvent } from './reply.js';
import { recognizeRequest } from './request.js';
import { SseParser } from './sse.js';

function decodeExchange({ request, response }: Exchange) {
  const recognition = recognizeRequest(request, parseJson(bodyText(request.body)));
  if (recognition.verdict === 'other') throw new Error(`${request.method} ${request.url} was not recognised`);
  const replies =
    response?.sse !== undefined
      ? new SseParser().push(response.sse).map(decodeStreamEvent)
      : response
        ? [decodeReply(recognition.request.method, response.status, bodyText(response.body))]
        : [];
  return { ...recognition, replies: replies.map(({ body: _body, ...decoded }) => decoded) };
}

type Decoded = ReturnType<typeof decodeExchange>;

/** One line for each request and each reply. */
function format(exchanges: Decoded[]): string {
  const blocks = exchanges.map(({ verdict, request, replies }) => {
    const lines = replies.map((reply) => `\n      ${JSON.stringify(reply)}`).join(',');
    return `  {\n    "verdict": "${verdict}",\n    "request": ${JSON.stringify(request)},\n    "replies": [${lines}\n    ]\n  }`;
  });
  return `[\n${blocks.join(',\n')}\n]\n`;
}

const TYPE_OF_THROWN: [RegExp, string][] = [
  [/TaskNotFoundError|-32001/, 'TASK_NOT_FOUND'],
  [/TaskNotCancelableError/, 'TASK_NOT_CANCELABLE'],
  [/UnsupportedOperationError/, 'UNSUPPORTED_OPERATION'],
  [/version '0.3' is not supported/, 'VERSION_NOT_SUPPORTED'],
  [/-32602/, '-32602'],
  [/-32603|model quota exhausted/, '-32603'],
  [/404 Not Found/, '404'],
  [/unknown exception/, '500'],
];

function checkThrown(outcome: string, last: Decoded): void {
  const final = last.replies.at(-1);
  if (outcome.includes('No compatible transport')) {
    expect(final?.card?.endpoints.length).toBeGreaterThan(0);
  } else if (outcome.includes('TimeoutError')) {
    expect(last.replies).toEqual([]);
  } else if (outcome.includes('terminated')) {
    expect(final?.item).toMatchObject({ status: { state: 'working' } });
  } else {
    const type = TYPE_OF_THROWN.find(([pattern]) => pattern.test(outcome))?.[1];
    expect(final?.error).toMatchObject({ type });
    // Wherever the thrown error's text alone tells the type, it has to be the same one.
    const [, name, message] = /^threw (\w+): (.*)$/s.exec(outcome) ?? [];
    if (!/^(unknown exception|model quota exhausted)$/.test(message ?? '')) {
      expect(decodeThrown({ name, message }).type).toBe(type);
    }
  }
}

function checkOutcome(recording: WireRecording, all: Decoded[]): void {
  const exchanges = all.filter((_, index) => recording.exchanges[index]?.role === 'a2a');
  const last = exchanges.at(-1) as Decoded;
  const replies = exchanges.flatMap((exchange) => exchange.replies);
  const outcome = recording.clientOutcome.replace('after abort: ', '');
  const words = outcome
    .replace(/TASK_STATE_(\w+)/g, (_, state) => state.toLowerCase().replace('_', '-'))
    .replace(/-update|Update/g, '');

  if (outcome.startsWith('threw')) {
    checkThrown(outcome, last);
  } else if (outcome === 'hand-made request') {
    expect(last.replies[0]?.error).toBeDefined();
  } else if (outcome === 'ok' || outcome === '2 tasks') {
    expect(replies.filter((reply) => reply.error)).toEqual([]);
    if (recording.case === 'card') expect(last.replies[0]?.card?.name).toBeTruthy();
  } else if (/^((task|message|status|artifact)( |$))+$/.test(words)) {
    expect(last.replies.map((reply) => reply.item?.kind).join(' ')).toBe(words);
  } else {
    const expected = words.split(' > ');
    const seen = replies.map(({ item }) => item && `${item.kind} ${describeItem(item).state}`);
    expect(seen.slice(-expected.length)).toEqual(expected);
  }
}

describe.each(wireRecordings())('$name', (recording) => {
  it('decodes as stored, and as its client saw it', async () => {
    const decoded = recording.exchanges.map(decodeExchange);
    checkOutcome(recording, decoded);

    for (const [index, { verdict, request, replies }] of decoded.entries()) {
      const isPush = recording.exchanges[index]?.role === 'webhook';
      expect(request.method === 'PushNotification').toBe(isPush);
      expect(replies.filter((reply) => reply.undecodable)).toEqual([]);
      if (recording.case === 'parse-error') expect(verdict).toBe('undecodable');
      else if (recording.case !== 'method-not-found') expect(verdict).not.toBe('undecodable');
      if (isPush) expect(request.taskId).toBeDefined();
      else if (request.method !== 'GetAgentCard') {
        expect(request.binding).toBe(recording.binding === 'rest' ? 'HTTP+JSON' : 'JSONRPC');
      }
    }
    if (recording.case === 'nonblocking-poll') expect(decoded[0]?.request.returnImmediately).toBe(true);
    await expect(format(decoded)).toMatchFileSnapshot(`../../../test/fixtures/wire-expected/${recording.name}.json`);
  });
});
