/** Telemetry that is strange, but that an honest sender can produce. */

import { type Export, heartbeatExport, pairs, progressExport, spansExport } from '../support/otlp-json.js';
import { artifactUpdate, call, EPOCH_MS, execution, newSpanId, span, task } from '../support/telemetry.js';

const user = { name: 'user' };
const worker = { name: 'worker' };

export const ODD_WORDS = ['__proto__', 'constructor', 'toString', 'nul\0inside', 'half\ud83d', `"it's" 100% a_b OR *`];

/** A conversation in which the word is every name, id, key and text. */
function madeOf(word: string) {
  const agent = { name: word, card: word, version: word, instance: word };
  const attributes = Object.fromEntries([
    [word, word],
    ['session.id', word],
    ['a2ascope.request.headers', `{${JSON.stringify(word)}:"1"}`],
  ]);
  const data = JSON.parse(`{${JSON.stringify(word)}:{"polluted":true}}`);
  const chunks = [
    task(word, 'working', { artifacts: [{ artifactId: word, name: word, parts: [{ data }] }] }),
    artifactUpdate(word, word),
    task(word, 'failed'),
  ];
  const ids = { taskId: word, contextId: word, messageId: word };
  const sent = call({
    from: user,
    to: agent,
    at: 0,
    text: `said ${word}`,
    state: 'failed',
    chunks,
    attributes,
    ...ids,
  });
  const error = { layer: 'connection', type: word, message: word };
  const refused = call({ from: agent, to: worker, at: 10, tookMs: 10, under: sent.server, error });
  const odd = call({ from: agent, to: worker, at: 30, tookMs: 10, under: sent.server, method: word });
  const model = span(agent, {
    ...{ name: word, traceId: sent.server.traceId, parentSpanId: sent.server.spanId, startMs: EPOCH_MS + 5 },
    attributes: {
      ...{ 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': word, 'gen_ai.provider.name': word },
      'gen_ai.usage.input_tokens': 5,
    },
  });
  const spans = [
    ...sent.spans,
    execution(sent.server, chunks, { thrown: word }),
    ...refused.spans,
    ...odd.spans,
    model,
  ];
  const metrics = [{ name: word, gauge: { dataPoints: [{ asInt: '1', attributes: pairs(attributes) }] } }];
  const exports: Export[] = [
    heartbeatExport(agent, 0),
    progressExport(sent.server),
    spansExport(spans),
    { signal: 'metrics', body: { resourceMetrics: [{ scopeMetrics: [{ metrics }] }] } },
  ];
  return { name: `the word ${JSON.stringify(word)}`, first: sent.client, exports };
}

function timed(name: string, startNano: string, endNano: string) {
  const { spans, client } = call({ from: user, to: worker, at: 0, text: name, taskId: name, state: 'failed' });
  const sent = spansExport(spans);
  for (const { scopeSpans } of sent.body.resourceSpans) {
    Object.assign(scopeSpans[0].spans[0], { startTimeUnixNano: startNano, endTimeUnixNano: endNano });
  }
  return { name, first: client, exports: [sent] };
}

function cycle(name: string, tie: (calls: ReturnType<typeof call>[]) => string) {
  const outer = call({ from: user, to: worker, at: 0, text: name });
  const inner = call({ from: worker, to: { name: 'helper' }, at: 10, tookMs: 20, under: outer.server });
  outer.client.parentSpanId = tie([outer, inner]);
  const [one, other, traceId] = [newSpanId(), newSpanId(), outer.client.traceId];
  const steps = [
    span(worker, { traceId, spanId: one, parentSpanId: other }),
    span(worker, { traceId, spanId: other, parentSpanId: one }),
  ];
  const under = call({ from: worker, to: { name: 'helper' }, at: 40, tookMs: 20, under: steps[0] });
  const spans = [...outer.spans, ...inner.spans, ...steps, ...under.spans];
  return { name, first: outer.client, exports: [spansExport(spans)] };
}

const NOW = `${EPOCH_MS}000000`;
const LATEST = String(2n ** 64n - 1n);

export const ODD_CASES = [
  ...ODD_WORDS.map(madeOf),
  timed('times of zero', '0', '0'),
  timed('a start of zero', '0', NOW),
  timed('an end before its start', NOW, '0'),
  timed('next century', '4102444800000000000', '4102444801000000000'),
  timed('the latest time that OTLP has', LATEST, LATEST),
  timed('a longer time than OTLP has', '0', '9'.repeat(20)),
  cycle('a span that is its own parent', ([outer]) => outer.client.spanId),
  cycle('a call under its own server', ([outer]) => outer.server.spanId),
  cycle('two calls under each other', ([, inner]) => inner.server.spanId),
];
