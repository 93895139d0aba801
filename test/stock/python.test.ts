// Real agents on a2a-sdk under `opentelemetry-instrument`, which export straight to the collector.
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { hasPython, pythonEnvironment } from '../../scripts/python-environments.js';
import { type Agent, send, whenListening } from '../agents/index.js';
import { type Collector, startCollector } from '../support/collector.js';
import { launch, repoRoot } from '../support/processes.js';

describe.skipIf(!hasPython()).each([
  { line: '0.3', dialect: '0.3' as const, conventions: '' },
  { line: '1', dialect: '1.0' as const, conventions: 'http' },
])('a2a-sdk $line with stock instrumentation', ({ line, dialect, conventions }) => {
  let collector: Collector;
  let planner: Agent;
  let writer: Agent;
  let traces = 0;

  beforeAll(async () => {
    const { bin, python } = await pythonEnvironment(`test/agents/stock/stock-${line}.txt`);
    collector = await startCollector({ args: ['--stall-after', '1s'] });
    const start = (name: string) => {
      const env = {
        OTEL_SERVICE_NAME: name,
        OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
        OTEL_EXPORTER_OTLP_PROTOCOL: 'http/protobuf',
        OTEL_EXPERIMENTAL_RESOURCE_DETECTORS: 'otel',
        OTEL_SEMCONV_STABILITY_OPT_IN: conventions,
        OTEL_METRICS_EXPORTER: 'none',
        OTEL_LOGS_EXPORTER: 'none',
        OTEL_BSP_SCHEDULE_DELAY: '50',
      };
      return whenListening(
        launch(bin('opentelemetry-instrument'), [python, join(repoRoot, 'test/agents/stock/agent.py')], { env }),
      );
    };
    [planner, writer] = await Promise.all([start('planner'), start('writer')]);
  }, 300_000);
  afterAll(() => Promise.all([collector?.stop(), planner?.stop('SIGKILL'), writer?.stop('SIGKILL')]));

  /** Runs a request in a trace of its own. The result waits until its conversation is as expected, and judged. */
  async function traced(request: (headers: Record<string, string>) => Promise<Response>) {
    const id = String(++traces).padStart(32, 'a');
    await (await request({ traceparent: `00-${id}-${'b'.repeat(16)}-01` })).text();
    return (expected: object) =>
      vi.waitFor(
        async () => {
          expect((await collector.get('/traces')).items).toContainEqual(
            expect.objectContaining({ id, judging: false }),
          );
          const conversation = await collector.get(`/conversations/${id}`);
          expect(conversation).toMatchObject(expected);
          return conversation;
        },
        { timeout: 30_000, interval: 200 },
      );
  }
  const prompt = (body: string) =>
    traced((headers) => fetch(`${planner.url}/prompt`, { method: 'POST', headers, body }));

  test('has conversations, health, a note, and findings only for what went wrong', async () => {
    const streamed = await prompt(`stream ${writer.url} chunks 100`);
    const nested = await traced((headers) => send(planner, `send ${writer.url} hello`, { dialect, headers }));
    const both = { caller: 'planner', callee: 'writer', seenBy: ['client', 'server'], error: null, notes: [] };
    const coverage = ['planner', 'writer'].map((agent) => ({
      agent,
      source: 'opentelemetry',
      note: expect.stringContaining('SDK would add'),
    }));
    await expect
      .poll(() => collector.get('/agents/writer'))
      .toMatchObject({ health: 'healthy', served: { calls: 3, errors: 0 }, coverage: { source: 'opentelemetry' } });

    const thrown = await prompt(`send ${writer.url} throw`);
    const unknown = await traced((headers) => send(writer, 'hello', { dialect, headers, message: { taskId: 'none' } }));
    await expect.poll(() => collector.get('/agents/writer')).toMatchObject({ served: { calls: 5, errors: 2 } });
    await writer.stop('SIGKILL');
    const dead = await prompt(`stream ${writer.url} hello`);

    const { id } = await streamed({
      status: 'completed',
      roots: [{ agent: 'planner', name: 'POST /prompt' }],
      calls: [
        { method: 'GetAgentCard', ...both },
        { method: 'SendStreamingMessage', ...both },
      ],
      coverage,
      findings: [],
    });
    const { calls } = await nested({
      calls: [{ caller: null, callee: 'planner', method: 'SendMessage' }, both],
      findings: [],
    });
    expect(calls[1].parentId).toBe(calls[0].id);
    await thrown({
      status: 'failed',
      findings: [{ kind: 'task-failed', agent: 'writer', summary: expect.stringContaining('no cheese left') }],
    });
    await unknown({ calls: [{ error: { layer: 'rpc' } }], findings: [] });
    await dead({
      calls: [{ callee: 'writer', error: { layer: 'connection' } }],
      findings: [{ kind: 'agent-unreachable', agent: 'writer' }],
    });

    const listed = (await collector.get('/traces')).items;
    expect(listed).toHaveLength(traces);
    expect(listed).toContainEqual(expect.objectContaining({ id, errorCount: 0 }));
    expect((await collector.get(`/traces/${id}`)).spans.length).toBeGreaterThan(500);
  });
});
