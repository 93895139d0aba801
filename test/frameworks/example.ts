/** Runs an example by the command that its user would, against a collector of its own. */
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { hasPython, pythonEnvironment } from '../../scripts/python-environments.js';
import { type Collector, startCollector } from '../support/collector.js';
import { launch, type Running } from '../support/processes.js';
import { descendantsOf, stillAlive } from '../support/programs.js';

const PATIENCE = { timeout: 90_000, interval: 250 };
export const INSTALL_MS = 600_000;
export const RUN_MS = 300_000;

/** A developer's key must not be spent, and no framework may call home. */
export const SEALED = { OPENAI_API_KEY: '', PYTHONPATH: join(import.meta.dirname, 'loopback-only') };

/** US dollars for a million input and output tokens. */
const PRICES = { 'gpt-4o-mini': [0.15, 0.6], 'gpt-4o': [2.5, 10] };

export type Run = ReturnType<typeof view>;
type Check = (title: string, flags: string[], check: (run: Run) => Promise<void>) => void;

export function environmentOf(name: string) {
  return pythonEnvironment(`examples/${name}/requirements.txt`);
}

export function describeExample(name: string, define: (check: Check) => void): void {
  describe.skipIf(!hasPython())(`the ${name} example`, () => {
    beforeAll(() => environmentOf(name), INSTALL_MS);
    define((title, flags, check) => test.concurrent(title, { timeout: RUN_MS }, () => play(name, flags, check)));
  });
}

async function play(name: string, flags: string[], check: (run: Run) => Promise<void>): Promise<void> {
  const collector = await startCollector({ args: ['--stall-after', '10s'] });
  const args = ['scripts/example.js', name, ...flags, '--endpoint', collector.url];
  const example = launch(process.execPath, args, { env: SEALED });
  try {
    await example.waitFor(flags.includes('deadlock') ? /user: / : /The user is done/);
    await check(view(collector, example));
    expect(example.output()).not.toMatch(/Tried to leave loopback|\| a2ascope: /);

    const processes = descendantsOf(example.child.pid);
    expect(processes.length).toBeGreaterThan(2);
    await example.stop('SIGINT');
    expect(await example.exited).toEqual({ code: 0, signal: null });
    expect(stillAlive(processes)).toEqual([]);
  } catch (error) {
    console.error(example.output());
    throw error;
  } finally {
    await example.stop();
    await collector.stop();
  }
}

export function view(collector: Collector, example: Running) {
  const findings = async (query = '') =>
    (await collector.get(`/findings?grouped=false${query}`)).items.toSorted((a, b) => a.kind.localeCompare(b.kind));

  /** Resolves once all that has happened so far is reported and judged. */
  async function judged() {
    const reportedBy = Date.now() + 1000;
    await vi.waitUntil(async () => {
      const instances = (await collector.get('/agents')).items.flatMap((agent) => agent.instances);
      const running = instances.filter(({ state }) => state === 'running');
      return running.length > 0 && running.every(({ lastHeardAt }) => Date.parse(lastHeardAt) >= reportedBy);
    }, PATIENCE);
    await vi.waitUntil(async () => {
      const { backlog, judging } = await collector.get('/status');
      return backlog + judging === 0;
    }, PATIENCE);
  }

  /** Oldest first, in full. */
  async function conversations() {
    const { items } = await collector.get('/conversations');
    return Promise.all(items.toReversed().map(({ id }) => collector.get(`/conversations/${id}`)));
  }

  return {
    conversations,
    output: example.output,

    /** Asserts the whole set, in order of kind, and that nothing else was ever confirmed. */
    async expectFindings(expected: object[]) {
      const check = async () => expect(await findings()).toMatchObject(expected);
      await vi.waitFor(check, PATIENCE);
      await judged();
      await check();
      expect((await findings('&status=withdrawn')).filter(({ confidence }) => confidence === 'confirmed')).toEqual([]);
    },

    /** An agent's model, tool and MCP spans, open or not, as the waterfall has them. Each name has its count. */
    async workOf(agent: string, { id }) {
      const { rows } = await collector.get(`/conversations/${id}/timeline`);
      const own = rows.filter((row) => row.agent === agent && (row.kind === 'model' || row.kind === 'tool'));
      return tally(own.map(({ name }) => name));
    },

    /** Whether any span came from the host's own exporter. */
    async hasOwnExport() {
      const { items } = await collector.get('/traces?limit=1000');
      const traces = await Promise.all(items.map(({ id }) => collector.get(`/traces/${id}`)));
      return traces.some(({ spans }) => spans.some(({ attributes }) => !attributes['a2ascope.kind']));
    },

    /** Each agent's tokens must be those that the scripted model printed, at the list price of the model named. */
    expectUsage({ usageByAgent }, models: Record<string, keyof typeof PRICES>) {
      const printed = [...example.output().matchAll(/model: (\S+) used (\d+) input and (\d+) output tokens/g)];
      const expected = Object.entries(models).map(([agent, model]) => {
        const own = printed.filter((match) => match[1] === agent);
        const [inputTokens, outputTokens] = [2, 3].map((at) => own.reduce((sum, match) => sum + Number(match[at]), 0));
        const costUsd = expect.closeTo((inputTokens * PRICES[model][0] + outputTokens * PRICES[model][1]) / 1e6, 8);
        return { agent, modelCalls: own.length, inputTokens, outputTokens, costUsd };
      });
      const byAgent = (list) => list.toSorted((a, b) => a.agent.localeCompare(b.agent));
      expect(byAgent(usageByAgent)).toMatchObject(byAgent(expected));
    },
  };
}

function tally(names: string[]): Record<string, number> {
  return Object.fromEntries(names.map((name) => [name, names.filter((other) => other === name).length]));
}

/** A line for each call, such as `crew/editor → writer SendMessage completed`. */
export function linesOf({ calls, innerAgents }): string[] {
  return calls.map(({ caller, innerCallerId, callee, method, open, state, error }) => {
    const inner = innerAgents.find(({ id }) => id === innerCallerId);
    const outcome = open ? 'open' : error ? `${error.layer} error` : state;
    return [`${caller ?? 'someone'}${inner ? `/${inner.name}` : ''}`, '→', callee, method, outcome ?? []]
      .flat()
      .join(' ');
  });
}

/** The model calls of each inner agent, by `host/name`. */
export function lanesOf({ innerAgents }): Record<string, number> {
  return Object.fromEntries(innerAgents.map(({ host, name, usage }) => [`${host}/${name}`, usage?.modelCalls ?? 0]));
}

/** With and without the host's own OpenTelemetry, a2ascope must show the same. */
export function checkEachSetUp(check: Check, kinds: string[], body: (run: Run) => Promise<void>): void {
  check('a healthy run, with no OpenTelemetry set up', [], async (run) => {
    await body(run);
    expect(await run.hasOwnExport()).toBe(false);
  });
  for (const kind of kinds) {
    check(`a healthy run, with the host's own ${kind} OpenTelemetry`, ['--otel', kind], async (run) => {
      await body(run);
      // With no instrumentor, a framework may have nothing to export.
      if (kind !== 'plain') expect(await run.hasOwnExport()).toBe(true);
    });
  }
}

/** `tool` is the span that each agent has open around its wait. */
export function checkDeadlock(check: Check, tool?: string): void {
  check('two agents that each serve one message at a time deadlock', ['--fault', 'deadlock'], async (run) => {
    await run.expectFindings([{ kind: 'deadlock', status: 'open', confidence: 'confirmed', agent: 'hotels' }]);
    const [conversation] = await run.conversations();
    const waits = conversation.calls.filter(({ waiting }) => waiting);
    expect(waits.map(({ caller, callee }) => [caller, callee])).toEqual([
      [null, 'flights'],
      ['flights', 'hotels'],
      ['hotels', 'flights'],
    ]);
    expect(waits.flatMap(({ work }) => work)).toEqual([]);
    run.expectUsage(conversation, { flights: 'gpt-4o-mini', hotels: 'gpt-4o-mini' });
    if (tool) expect(await run.workOf('hotels', conversation)).toHaveProperty([tool], 1);
  });
}
