import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startCollector } from '../support/collector.js';
import { cliPath, launch, repoRoot } from '../support/processes.js';

test('an agent that has the SDK and also exports its own spans has each model call counted once', async () => {
  const collector = await startCollector();
  onTestFinished(() => collector.stop());
  const [preload, program] = ['host-telemetry.cjs', 'model-user.cjs'].map((name) =>
    join(repoRoot, 'test/agents', name),
  );
  const flags = ['--name', 'helper', '--endpoint', collector.url];
  const agent = launch(process.execPath, [cliPath, 'run', ...flags, '--', process.execPath, '-r', preload, program], {
    env: { ...process.env, HOST_OTLP_ENDPOINT: collector.url },
  });
  onTestFinished(async () => void (await agent.stop()));
  const [url] = await agent.waitFor(/(?<=Listening on )\S+(?= now)/);
  await (await fetch(`${url}/prompt`, { method: 'POST' })).text();

  await vi.waitFor(
    async () => {
      const [{ id }] = (await collector.get('/conversations')).items;
      // The host ends its span for the outer request last, so all its others have come with it.
      const { rows } = await collector.get(`/conversations/${id}/timeline`);
      expect(rows.slice(0, 2)).toMatchObject([{ kind: 'root' }, { kind: 'http', agent: 'helper', depth: 1 }]);
      expect(await collector.get(`/conversations/${id}`)).toMatchObject({
        roots: [{ usage: { inputTokens: 100 } }],
        calls: [{ usage: { inputTokens: 20 } }],
      });
      expect((await collector.get('/agents/helper')).usage).toMatchObject({ modelCalls: 2, inputTokens: 120 });
    },
    { timeout: 30_000, interval: 300 },
  );
});
