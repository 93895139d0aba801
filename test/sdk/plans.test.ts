import { expect, test } from 'vitest';
import { runScript, startEcho } from './harness.js';
import { type Json, startSink } from './sink.js';

test("a plan is recorded under its request or in a trace of its own, and its steps' calls name it", async () => {
  const [sink, peer] = await Promise.all([startSink(), startEcho()]);
  const output = await runScript(
    `import { createServer } from 'node:http';
    import { declarePlan, traceCall } from 'a2ascope';
    const ask = async (text) => (await post('${peer.url}', text)).text();
    async function orchestrate(name) {
      const plan = declarePlan([{ id: 'find' }, { id: 'write', dependsOn: ['find'] }], { name });
      await plan.step('find', () => ask(name + ' find'));
      console.log(await plan.step('write', () => traceCall({ callee: 'writer', message: name + ' write' }, () => 'written')));
      await ask(name + ' aside');
    }
    await orchestrate('alone');
    const server = createServer((_, response) => orchestrate('served').then(() => response.end()));
    server.listen(0, '127.0.0.1', () => fetch('http://127.0.0.1:' + server.address().port).then(() => process.exit(0)));`,
    { endpoint: sink.url, nodeArgs: [] },
  );
  expect(output).toBe('written\nwritten\n');
  const callSaying = (text: string) =>
    sink.spans.find((span) => span.attributes['a2ascope.request.body']?.includes(text));
  const plans = sink.select({ role: 'plan' });
  expect(plans.map((plan) => plan.attributes['a2ascope.plan.name'])).toEqual(['alone', 'served']);
  for (const { traceId, spanId, attributes } of plans) {
    const name = attributes['a2ascope.plan.name'];
    expect(JSON.parse(attributes['a2ascope.plan.steps'])).toEqual([
      { id: 'find', dependsOn: [] },
      { id: 'write', dependsOn: ['find'] },
    ]);
    for (const step of ['find', 'write']) {
      expect(callSaying(`${name} ${step}`)).toMatchObject({
        traceId,
        attributes: { 'a2ascope.plan.span_id': spanId, 'a2ascope.plan.step': step },
      });
    }
    expect(callSaying(`${name} aside`)?.attributes).not.toHaveProperty(['a2ascope.plan.span_id']);
  }
  const root = await sink.one({ role: 'root' });
  expect(plans.map((plan) => plan.parentSpanId)).toEqual([undefined, root.spanId]);
});

test('bad input throws nothing, and a plan that is cut gains no missing step', async () => {
  const sink = await startSink();
  const output = await runScript(
    `import { declarePlan } from 'a2ascope';
    const broken = { get id() { throw new Error('no'); }, get name() { throw new Error('no'); } };
    for (const steps of [undefined, 'steps', [broken], [null, { id: {} }, { id: 1, dependsOn: 2 }]]) {
      const plan = declarePlan(steps, broken);
      console.log(plan.step(Symbol(), () => 'ran'), plan.step('1'));
    }
    declarePlan(Array.from({ length: 1001 }, (_, n) => ({ id: 's' + n, dependsOn: n ? [] : ['s1', 's1000'] })));`,
    { endpoint: sink.url, nodeArgs: [] },
  );
  expect(output).toBe('ran undefined\n'.repeat(4));
  const plans: Json[] = sink.spans.map((span) => JSON.parse(span.attributes['a2ascope.plan.steps']));
  expect(plans.slice(0, 4)).toEqual([[], [], [], [{ id: '1', dependsOn: ['2'] }]]);
  expect(plans[4]).toHaveLength(1000);
  expect(plans[4][0]).toEqual({ id: 's0', dependsOn: ['s1'] });
  expect(sink.heartbeats().at(-1)?.['a2ascope.dropped']).toBe(1);
});
