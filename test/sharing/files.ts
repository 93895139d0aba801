/** Writes the formats that `import` reads. */

import { otlpSpan } from '../support/otlp-json.js';
import { bodyText, type WireRecording } from '../support/recordings.js';
import { EPOCH_MS, type TestSpan } from '../support/telemetry.js';

const toTags = (pairs: { key: string; value: object }[]) =>
  pairs.map(({ key, value }) => {
    const [[field, inner]] = Object.entries(value);
    if (field === 'intValue') return { key, type: 'int64', value: Number(inner) };
    return { key, type: field === 'boolValue' ? 'bool' : 'string', value: inner };
  });

/** As Jaeger's UI downloads one trace. */
export function jaegerFile(spans: TestSpan[]) {
  const services = [...new Set(spans.map(({ emitter }) => emitter.name))];
  const [{ traceId: traceID }] = spans;
  const written = spans.map((span) => {
    const { spanId, parentSpanId, name, attributes, events, status } = otlpSpan(span);
    return {
      ...{ traceID, spanID: spanId.replace(/^0+/, ''), operationName: name, warnings: null },
      references: parentSpanId ? [{ refType: 'CHILD_OF', traceID, spanID: parentSpanId }] : [],
      startTime: span.startMs * 1000,
      duration: (span.endMs - span.startMs) * 1000,
      tags: [
        ...toTags(attributes),
        { key: 'span.kind', type: 'string', value: span.kind },
        ...(status.code === 2 ? [{ key: 'error', type: 'bool', value: true }] : []),
      ],
      logs: events.map((event) => ({
        timestamp: Number(event.timeUnixNano.slice(0, -3)),
        fields: [{ key: 'event', type: 'string', value: event.name }, ...toTags(event.attributes)],
      })),
      processID: `p${services.indexOf(span.emitter.name)}`,
    };
  });
  const processes = services.map((serviceName, index) => [
    `p${index}`,
    { serviceName, tags: [{ key: 'service.instance.id', type: 'string', value: `${serviceName}-1` }] },
  ]);
  return { data: [{ traceID, spans: written, processes: Object.fromEntries(processes) }], total: 0, errors: null };
}

const toHeaders = (headers = {}) => Object.entries(headers).map(([name, value]) => ({ name, value }));

export function harEntry({ request, response }: WireRecording['exchanges'][number], atMs: number) {
  const { method, url, body } = request;
  return {
    ...{ startedDateTime: new Date(EPOCH_MS + atMs).toISOString(), time: 40, timings: { wait: 10, receive: 30 } },
    request: { method, url, headers: toHeaders(request.headers), postData: body && { text: bodyText(body) } },
    response: {
      status: response?.status ?? 0,
      headers: toHeaders(response?.headers),
      content: { text: response?.sse ?? bodyText(response?.body) },
    },
  };
}

export const harFile = (entries: object[]) => ({ log: { version: '1.2', creator: { name: 'test' }, entries } });

/** As the OpenTelemetry Collector's file exporter writes protobuf. */
export function lengthPrefixed(...messages: Uint8Array[]): Buffer {
  return Buffer.concat(
    messages.flatMap((message) => {
      const length = Buffer.alloc(4);
      length.writeUInt32BE(message.length);
      return [length, message];
    }),
  );
}
