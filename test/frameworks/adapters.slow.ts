/** The SDK's adapters, on the real frameworks, in the cases that the examples do not reach. */
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hasPython } from '../../scripts/python-environments.js';
import { type Collector, startCollector } from '../support/collector.js';
import { launch, tempDir } from '../support/processes.js';
import { environmentOf, SEALED } from './example.js';

async function probe(name: string) {
  const [{ bin, python }, collector, scratch] = [await environmentOf(name), await startCollector(), tempDir()];
  onTestFinished(() => collector.stop().then(scratch.remove));
  const env = { ...SEALED, A2ASCOPE_ENDPOINT: collector.url, CREWAI_STORAGE_DIR: scratch.path };
  const script = join(import.meta.dirname, 'probes', `${name}_probe.py`);
  const running = launch(bin('a2ascope-run'), ['--', python, script], { env });
  onTestFinished(() => running.stop());
  await running.waitFor(/^probed$/m);
  expect(running.output()).not.toMatch(/Tried to leave loopback|^a2ascope: /m);
  return () => spansByCase(collector);
}

/** By case, a line for each span: its name after those of the spans around it, then its tokens or its error. */
async function spansByCase(collector: Collector) {
  const cases = {};
  for (const { id, agents } of (await collector.get('/conversations')).items) {
    const { spans } = await collector.get(`/traces/${id}`);
    const own = spans.filter(({ attributes }) => attributes['gen_ai.operation.name']);
    const pathOf = (span): string => {
      const parent = own.find(({ spanId }) => spanId === span.parentSpanId);
      return parent ? `${pathOf(parent)} > ${span.name}` : span.name;
    };
    cases[agents.at(-1)] = own
      .map((span) => {
        const tokens = span.attributes['gen_ai.usage.input_tokens'] > 0 ? ', counted' : '';
        return `${pathOf(span)}${tokens}${span.attributes['error.type'] ? ', failed' : ''}`;
      })
      .sort();
  }
  return cases;
}

describe.skipIf(!hasPython())('the adapters', { timeout: 900_000 }, () => {
  test('CrewAI', async () => {
    await expect.poll(await probe('crewai')).toEqual({
      'failing-tool': [
        'invoke_agent clerk',
        'invoke_agent clerk > chat gpt-4o-mini, counted',
        'invoke_agent clerk > chat gpt-4o-mini, counted',
        'invoke_agent clerk > execute_tool look_up, failed',
      ],
      mcp: [
        'invoke_agent clerk',
        'invoke_agent clerk > chat gpt-4o-mini, counted',
        'invoke_agent clerk > chat gpt-4o-mini, counted',
        'invoke_agent clerk > execute_tool clock',
        'invoke_agent clerk > execute_tool clock > execute_tool tell_time',
      ],
      manager: [
        'invoke_agent boss',
        'invoke_agent boss > chat gpt-4o-mini, counted',
        'invoke_agent boss > chat gpt-4o-mini, counted',
        'invoke_agent boss > execute_tool delegate_work_to_coworker',
        'invoke_agent boss > execute_tool delegate_work_to_coworker > invoke_agent counter',
        'invoke_agent boss > execute_tool delegate_work_to_coworker > invoke_agent counter > chat gpt-4o-mini, counted',
      ],
      'bare-model': ['chat gpt-4o-mini, counted', 'chat gpt-4o-mini, failed'],
    });
  });

  test('LangChain', async () => {
    await expect.poll(await probe('langgraph')).toEqual({
      'parallel-nodes': [
        'invoke_agent asker',
        'invoke_agent left',
        'invoke_agent left > chat gpt-4o-mini, counted',
        'invoke_agent right',
        'invoke_agent right > retrieval Archive',
      ],
      'agent-as-tool': [
        'invoke_agent boss',
        'invoke_agent boss > chat gpt-4o-mini, counted',
        'invoke_agent boss > chat gpt-4o-mini, counted',
        'invoke_agent boss > execute_tool ask_expert',
        'invoke_agent boss > execute_tool ask_expert > invoke_agent expert',
        'invoke_agent boss > execute_tool ask_expert > invoke_agent expert > chat gpt-4o-mini, counted',
      ],
      'failing-tool': ['chat gpt-4o-mini, counted', 'execute_tool look_up, failed'],
      cache: ['chat gpt-4o-mini', 'chat gpt-4o-mini, counted'],
      'bare-model': Array(4).fill('chat gpt-4o-mini, counted'),
      cancel: ['invoke_agent slow', 'invoke_agent slow > chat gpt-4o-mini'],
    });
  });
});
