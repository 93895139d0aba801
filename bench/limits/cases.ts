/** What is sent to reach each limit at its real size. */

import { LIMITS } from '../../collector/src/model/limits.js';

export interface Case {
  name: string;
  requests(): Iterable<[signal: string, type: string, body: string | Buffer]>;
  /** What the last reply or the collector's log must say, after the status. */
  says: RegExp;
  /** Each must then answer 200. */
  reads?: string[];
  /** Whether each request waits until the last has been analysed. */
  isPaced?: boolean;
}

const BATCH = 5000;
const START_NANO = BigInt(Date.now() - 600_000) * 1_000_000n;

const hex = (number: number, digits: number): string => (number + 1).toString(16).padStart(digits, '0');
const pairs = (fields: Record<string, string | boolean>) =>
  Object.entries(fields).map(([key, value]) => ({
    key,
    value: typeof value === 'string' ? { stringValue: value } : { boolValue: value },
  }));
const TRACE = hex(0, 32);
const TRACE_READS = [`/traces/${TRACE}`, `/traces/${TRACE}/timeline`];
const CONVERSATION_READS = [`/conversations/${TRACE}`, `/conversations/${TRACE}/timeline`];

const span = (index: number, fields: object = {}) => ({
  ...{ traceId: TRACE, spanId: hex(index, 16), name: 'step' },
  startTimeUnixNano: String(START_NANO + BigInt(index) * 1_000_000n),
  endTimeUnixNano: String(START_NANO + BigInt(index + 1) * 1_000_000n),
  ...fields,
});

function call(index: number, fields: object, more: Record<string, string | boolean> = {}, text = `turn ${index}`) {
  const message = (role: string) => JSON.stringify({ message: { messageId: role + index, role, parts: [{ text }] } });
  const attributes = pairs({
    ...{ 'a2ascope.kind': 'call', 'a2a.method.name': 'SendMessage', 'gen_ai.agent.name': 'worker' },
    ...{ 'a2ascope.request.body': message('ROLE_USER'), 'a2ascope.response.body': message('ROLE_AGENT'), ...more },
  });
  return span(index, { kind: 3, attributes, ...fields });
}

const NESTINGS = {
  traces: (spans: object[]) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] }),
  logs: (logRecords: object[]) => ({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] }),
  metrics: (dataPoints: object[]) => ({
    resourceMetrics: [{ scopeMetrics: [{ metrics: [{ name: 'heat', gauge: { dataPoints } }] }] }],
  }),
};

function many(signal: keyof typeof NESTINGS, count: number, make: (index: number) => object): Case['requests'] {
  return function* () {
    for (let from = 0; from < count; from += BATCH) {
      const items = Array.from({ length: Math.min(BATCH, count - from) }, (_, index) => make(from + index));
      yield [signal, 'json', JSON.stringify(NESTINGS[signal](items))];
    }
  };
}

const emptyLogs = (count: number) => `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{}${',{}'.repeat(count)}]}]}]}`;
const parent = (index: number) => ({ parentSpanId: hex(index, 16) });

export const CASES: Case[] = [
  {
    name: '256 MiB once decompressed',
    requests: () => [['logs', 'json', Buffer.alloc(4 * LIMITS.requestBytes, ' ')]],
    says: /^413 .*decompressed/,
  },
  { name: '20 million empty JSON objects', requests: () => [['logs', 'json', emptyLogs(2e7)]], says: /^413 .*values/ },
  {
    name: '33 million empty protobuf messages',
    requests: () => [['logs', 'x-protobuf', Buffer.alloc(LIMITS.requestBytes, '\x0a\x00')]],
    says: /^413 .*values/s,
  },
  { name: '2 million log records', requests: () => [['logs', 'json', emptyLogs(2e6)]], says: /^413 .*records/ },
  {
    name: 'An attribute 100,000 levels deep',
    requests() {
      const body = `${'{"arrayValue":{"values":['.repeat(1e5)}${']}}'.repeat(1e5)}`;
      return [['logs', 'json', emptyLogs(0).replace('{}', `{"body":${body}}`)]];
    },
    says: /^200 .*nested/,
  },
  {
    name: 'A message and a reply of 30 MiB each',
    requests: many('traces', 1, () => call(0, {}, {}, 'some text '.repeat(3 * 2 ** 20))),
    says: /^200 {}/,
    reads: CONVERSATION_READS,
  },
  {
    name: '100,001 spans in a trace',
    requests: many('traces', LIMITS.traceSpans + 1, (index) => span(index, index ? parent(0) : {})),
    says: /^200 .*"1".*100,000 spans/,
    reads: TRACE_READS,
  },
  {
    name: '100,001 log records in a trace',
    requests: many('logs', LIMITS.traceLogs + 1, (index) => ({ traceId: TRACE, body: { intValue: index } })),
    says: /^200 .*"1".*100,000 log records/,
    reads: [`/traces/${TRACE}`],
  },
  {
    name: 'A parent cycle of 20,000 spans',
    requests: many('traces', 20_000, (index) => span(index, parent((index + 1) % 20_000))),
    says: /^200 {}/,
    reads: TRACE_READS,
  },
  {
    name: '5,000 calls, each inside the last',
    requests: many('traces', 5000, (index) => call(index, index ? parent(index - 1) : {})),
    says: /^200 {}/,
    reads: CONVERSATION_READS,
  },
  {
    name: '15,000 turns with one session id',
    requests: many('traces', 15_000, (index) => call(index, { traceId: hex(index, 32) }, { 'session.id': 'always' })),
    isPaced: true,
    says: /has reached 10,000 calls/,
    reads: CONVERSATION_READS,
  },
  {
    name: '10,001 agents',
    requests: many('traces', LIMITS.agents, (index) =>
      call(index, { traceId: hex(index, 32) }, { 'gen_ai.agent.name': `agent ${index}` }),
    ),
    says: /^200 .*"1".*new agent/,
    reads: ['/agents', '/pairs'],
  },
  {
    name: '100,001 metric series',
    requests: many('metrics', LIMITS.metricSeries + 1, (index) => ({
      asInt: 1,
      attributes: pairs({ id: `${index}` }),
    })),
    says: /^200 .*"1".*series is new/,
    reads: ['/metrics'],
  },
];
