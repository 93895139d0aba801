import { expect, test } from 'vitest';
import { copyPiece, type Piece } from '#sdk/record/body';
import { Call } from '#sdk/record/call';
import { NO_LINEAGE } from '#sdk/record/lineage';
import { ReplyReader } from '#sdk/record/reply-reader';
import { newSpanIds } from '#sdk/record/trace-context';
import { Attr } from '#sdk/wire/telemetry';

function begin(body?: unknown): Call {
  const placement = { ids: newSpanIds(), lineage: NO_LINEAGE, agent: {} };
  return new Call('client', { method: 'SendStreamingMessage', binding: 'JSONRPC', body }, placement);
}

test('records a body and headers as they were, whatever the agent does to them next', () => {
  const [body, headers] = [{ metadata: { note: 'first', password: 'hunter2' } }, { accept: 'first' }];
  const call = begin(body);
  call.describeHeaders(headers);
  body.metadata.note = headers.accept = 'second';
  expect(call.recording.takeNews().attributes).toMatchObject({
    [Attr.requestBody]: '{"metadata":{"note":"first","password":"[redacted]"}}',
    [Attr.requestHeaders]: '{"accept":"first"}',
  });
});

test('a stream is read the same from text and from bytes, wherever those are split', () => {
  const event = (text: string) => `{"message":{"messageId":"m","parts":[{"text":"${text}"}]}}`;
  const stream = `\ufeffdata: ${event('é\ufeff語')}\n\ndata: ${event('half \ud83d')}\n\n`;
  const bytes = Buffer.from(stream);
  const splits = [...bytes.keys()].map((at) => [bytes.subarray(0, at), bytes.subarray(at)]);
  const asText = stream.split(/(?=data)/).map((text) => copyPiece(text) as Piece);

  for (const pieces of [...splits, asText]) {
    const reader = new ReplyReader(begin());
    // Known to be A2A, but not reported.
    reader.call.recording.tracked = true;
    reader.head(200, { 'content-type': 'text/event-stream' });
    for (const piece of pieces) reader.data(piece);
    const { chunks } = reader.call.recording.takeNews();
    expect(chunks.map(({ body }) => body)).toEqual([event('é\ufeff語'), event('half \ufffd')]);
  }
});
