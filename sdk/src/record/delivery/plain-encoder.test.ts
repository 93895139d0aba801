import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { Attr, EventName } from '../../wire/telemetry.js';
import { draftOf, metricsBatch, progressBatches, spanBatches } from '../drafts.js';
import { NO_LINEAGE } from '../lineage.js';
import { Metrics } from '../metrics.js';
import { Recording } from '../recording.js';
import { newSpanIds } from '../trace-context.js';
import { createEncoder } from './encoder.js';
import { loadLibrary } from './library.js';
import { encodePlainly } from './plain-encoder.js';

const names = { Attr, EventName };
/** OTLP reads these, when absent, as the zero or the copy that the library writes. */
const OPTIONAL = /^(dropped\w+Count|flags|links|description|observedTimeUnixNano)$/;
const read = (json: string) => JSON.parse(json, (key, value) => (OPTIONAL.test(key) ? undefined : value));

test('writes what OpenTelemetry writes, for each signal', async () => {
  const library = await loadLibrary(
    createRequire(import.meta.url),
    fileURLToPath(import.meta.url),
    () => true,
    async () => {},
  );
  const encoder = createEncoder(library, names);
  const placement = { ids: newSpanIds(), parentId: 'ab'.repeat(8), lineage: NO_LINEAGE, agent: {} };
  const call = new Recording('call', 'client', 'SendMessage', placement, 1_700_000_000_000.25);
  call.set({ [Attr.errorType]: 'OOPS', text: 'é', whole: 3, fraction: 0.5, flag: false, list: ['a', 'b'] });
  call.addChunk(() => '{}', true);
  call.exception = { time: 1_700_000_001_000, attributes: { 'exception.message': 'oops' } };
  call.endTime = Date.now() + 1000;
  const metrics = new Metrics();
  metrics.countCall(call);

  const resource = { [Attr.sdkVersion]: '1.2.3', 'process.pid': 7 };
  const spans = [draftOf(call, call.attributes, call.takeNews().chunks)];
  const batches = [
    ...spanBatches(resource, spans),
    ...progressBatches(resource, spans),
    metricsBatch(resource, metrics.collect([call]), call.startTime),
  ];
  expect(batches.map(({ signal }) => signal)).toEqual(['traces', 'logs', 'metrics']);
  for (const { body } of batches) {
    expect(read(encodePlainly(body, names))).toEqual(read(new TextDecoder().decode(encoder.toBytes(body))));
  }
});
