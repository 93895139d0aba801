import { setTimeout } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import { Type } from 'typebox';
import { ask, type Backend } from '../backend.js';
import { agentMetrics } from '../metrics/agents.js';
import { alertMetrics } from '../metrics/alerts.js';
import { countIngests, processMetrics, storeMetrics } from '../metrics/collector.js';
import { Counters } from '../metrics/counters.js';
import { CONTENT_TYPE } from '../metrics/exposition.js';
import type { Readings } from '../queries/readings.js';

/** A large store must not hold up the start for longer. Its first reading then goes on in the background. */
const FIRST_READING_MS = 1000;
const RETRY_MS = 1000;

/** Not a plugin, whose hook would see only its own routes. It has to come before the OTLP routes. */
export function addMetrics(app: FastifyInstance, backend: Backend, version: string): void {
  const ingests = countIngests(app);
  const counters = new Counters();

  // Scrapes that overlap share a reading, as one that was applied out of order would be counted twice.
  let reading: Promise<Readings> | undefined;
  function read(): Promise<Readings> {
    reading ??= ask(backend, 'getReadings')
      .then((readings) => {
        counters.advance(readings, Date.now());
        return readings;
      })
      .finally(() => {
        reading = undefined;
      });
    return reading;
  }

  // The first reading is the counters' zero, so it is taken as soon as the store answers.
  const closing = new AbortController();
  const readFirst = (): Promise<unknown> =>
    read().catch(() =>
      setTimeout(RETRY_MS, undefined, { ref: false, signal: closing.signal }).then(readFirst, () => {}),
    );
  const first = Promise.race([readFirst(), setTimeout(FIRST_READING_MS, undefined, { ref: false })]);
  app.addHook('preClose', async () => closing.abort());
  app.addHook('onReady', async () => void (await first));

  const schema = { summary: 'Figures for Prometheus', produces: ['text/plain'], response: { 200: Type.String() } };
  app.get('/metrics', { schema }, async (_, reply) => {
    const readings = await read();
    const families = [
      ...agentMetrics(readings, counters),
      ...storeMetrics(readings, counters),
      ...processMetrics(ingests, version),
    ];
    reply.type(CONTENT_TYPE);
    return [...families, ...(await alertMetrics(backend))].join('');
  });
}
