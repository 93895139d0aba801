import type { FastifyInstance } from 'fastify';
import { SIGNALS } from '../../otlp/protocol.js';
import type { Readings } from '../queries/readings.js';
import type { Counters } from './counters.js';
import { counter, gauge, type Sample } from './exposition.js';

const OUTCOMES = ['stored', 'invalid', 'too-large', 'unauthorized', 'unavailable'] as const;

function outcomeOf(status: number): (typeof OUTCOMES)[number] {
  if (status < 300) return 'stored';
  if (status === 413) return 'too-large';
  if (status === 401 || status === 403) return 'unauthorized';
  return status === 429 || status >= 500 ? 'unavailable' : 'invalid';
}

/** The samples go on counting the OTLP requests that the app answers. */
export function countIngests(app: FastifyInstance): Sample[] {
  const samples = SIGNALS.flatMap((signal) => OUTCOMES.map((outcome): Sample => [{ signal, outcome }, 0]));
  app.addHook('onResponse', async ({ method, routeOptions: { url } }, { statusCode }) => {
    if (method !== 'POST') return;
    const sample = samples.find(
      ([{ signal, outcome }]) => url === `/v1/${signal}` && outcome === outcomeOf(statusCode),
    );
    if (sample) sample[1] += 1;
  });
  return samples;
}

export function storeMetrics({ status }: Readings, { dropped }: Counters): string[] {
  return [
    gauge('a2ascope_stored_spans', 'Spans in the store.', status.spans),
    gauge('a2ascope_backlog_records', 'Records that the monitor has yet to read.', status.backlog),
    gauge('a2ascope_judging_traces', 'Traces with a verdict still to come.', status.judging),
    counter('a2ascope_dropped_records_total', 'Records that agents report having dropped.', dropped),
  ];
}

export function processMetrics(ingests: Sample[], version: string): string[] {
  const { user, system } = process.cpuUsage();
  return [
    gauge('a2ascope_build_info', "The collector's version.", [[{ version }, 1]]),
    counter('a2ascope_ingest_requests_total', 'OTLP requests that were answered.', ingests),
    counter('process_cpu_seconds_total', 'User and system CPU time, over all threads.', (user + system) / 1e6),
    gauge('process_resident_memory_bytes', 'Resident memory.', process.memoryUsage.rss()),
    gauge('process_start_time_seconds', 'When the process started.', Math.round(performance.timeOrigin / 1000)),
  ];
}
