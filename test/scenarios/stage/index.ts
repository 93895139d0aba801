/**
 * Stages faults and their healthy look-alikes on real agents of both SDK versions, each in its own process under the
 * preload. The scenarios are model-labelled. Their functions are sent to those processes as text, so they can use only
 * what they are handed: see kit.mjs and agent.mjs.
 */
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { PRELOAD } from '../../agents/index.js';
import { type Collector, startCollector } from '../../support/collector.js';
import { launch, type Running } from '../../support/processes.js';

export type Version = '0.3' | '1.x';

// biome-ignore lint/suspicious/noExplicitAny: what a function is handed is untyped JavaScript in another process
type Staged = (handed: any) => unknown;

export interface ProcessOptions {
  params?: object;
  env?: Record<string, string>;
  /** By default, the scenario's. */
  version?: Version;
  /** False leaves the SDK out. */
  observed?: boolean;
}

export interface UserOptions extends ProcessOptions {
  role?: string;
}

export interface AgentOptions extends ProcessOptions {
  /** Runs after the task is `submitted`. A string that it returns becomes the artifact, and completes the task. */
  execute?: Staged;
  cancel?: Staged;
  /** Mounts Express middleware ahead of the agent's own, and may change `card`. */
  routes?: Staged;
  pushSender?: Staged;
  binding?: 'JSONRPC' | 'HTTP+JSON';
  port?: number;
}

const answer = (turn) => {
  turn.state('working');
  return `About “${turn.text}”: all is well.`;
};

export const PATIENCE = { timeout: 90_000, interval: 250 };

/** Call once a file. Its scenarios share one collector and run side by side. */
export function scenarios(serveArgs: string[] = ['--stall-after', '5s']) {
  let collector: Collector;
  let count = 0;
  beforeAll(async () => {
    collector = await startCollector({ args: serveArgs });
  });
  afterAll(() => collector.stop());

  return (title: string, play: (stage: Stage) => Promise<void>, versions: Version[] = ['0.3', '1.x']) => {
    for (const version of versions) {
      test.concurrent(`${title} (SDK ${version})`, { timeout: 180_000 }, async () => {
        const stage = openStage(collector, version, `s${++count}`);
        try {
          await play(stage);
        } finally {
          await stage.close();
        }
      });
    }
  };
}

export type Stage = ReturnType<typeof openStage>;

/** Names end in `.tag`, which tells this scenario's findings from those of the others. */
export function openStage(collector: Collector, version: Version, tag: string) {
  const processes: { name: string; observed: boolean; running: Running }[] = [];
  const isOurs = (name: string | null) => name?.endsWith(`.${tag}`) === true;

  function start(file: string, role: string, script: object, options: ProcessOptions, more: object = {}) {
    const { params = {}, observed = true } = options;
    const name = `${role}.${tag}`;
    const texts = Object.entries(script).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
    const env = {
      ...{ A2ASCOPE_ENDPOINT: collector.url, A2ASCOPE_NAME: name, STAGE_SDK: options.version ?? version },
      ...{ STAGE_PARAMS: JSON.stringify(params), STAGE_SCRIPT: JSON.stringify(Object.fromEntries(texts)) },
      ...more,
      ...options.env,
    };
    const running = launch(process.execPath, [...(observed ? PRELOAD : []), join(import.meta.dirname, file)], { env });
    processes.push({ name, observed, running });
    return { name, running };
  }

  async function traces() {
    const pages = await Promise.all(processes.map(({ name }) => collector.get(`/traces?limit=1000&service=${name}`)));
    return [...new Map(pages.flatMap((page) => page.items).map((trace) => [trace.id, trace])).values()];
  }

  /** Every occurrence of the scenario's findings with that status; by default, open and resolved. */
  async function findings(status?: string) {
    const traceIds = new Set((await traces()).map((trace) => trace.id));
    const { items } = await collector.get(`/findings?limit=1000&grouped=false${status ? `&status=${status}` : ''}`);
    return items.filter(
      ({ agent, evidence }) => isOurs(agent) || evidence.some(({ traceId }) => traceIds.has(traceId)),
    );
  }

  /** Resolves once all that has happened so far is reported and judged. */
  async function judged() {
    const reportedBy = Date.now() + 1000;
    await vi.waitUntil(async () => {
      const running = processes.filter(
        ({ observed, running: { child } }) => observed && child.exitCode === null && !child.signalCode,
      );
      const instances = (await collector.get('/agents?limit=1000')).items.flatMap((agent) => agent.instances);
      const heard = instances.filter(({ lastHeardAt }) => Date.parse(lastHeardAt) >= reportedBy).map(({ pid }) => pid);
      return Date.now() > reportedBy && running.every(({ running: { child } }) => heard.includes(child.pid));
    }, PATIENCE);
    await collector.caughtUp();
    await vi.waitUntil(async () => (await traces()).every((trace) => !trace.judging), PATIENCE);
  }

  return {
    ...{ collector, version, findings, judged },

    async agent(role: string, options: AgentOptions = {}) {
      const { execute = answer, cancel, routes, pushSender, binding = 'JSONRPC', port = 0 } = options;
      const more = { STAGE_BINDING: binding, STAGE_PORT: String(port) };
      const { name, running } = start('agent.mjs', role, { execute, cancel, routes, pushSender }, options, more);
      const [, url] = await running.waitFor(/listening at (\S+)\.\n/);
      let changes = 0;
      async function set(params: object) {
        running.child.stdin.write(`${JSON.stringify({ id: ++changes, params })}\n`);
        await running.waitFor(new RegExp(`set ${changes}\\.`));
      }
      return { name, url, running, set, stop: running.stop };
    },

    /** Runs a calling script, and gives `{ name, value }` or `{ name, error }`. Its process stays until the stage closes. */
    async user(run: Staged, params: object = {}, options: UserOptions = {}) {
      const { name, running } = start('user.mjs', options.role ?? 'user', { run }, { ...options, params });
      await running.waitFor(/^outcome .*\n/m).catch(() => {});
      const printed = /^outcome (.*)$/m.exec(running.output());
      // A script that the stage ends in mid-call has no outcome.
      return { name, ...JSON.parse(printed?.[1] ?? JSON.stringify({ error: running.output() })) };
    },

    /** Oldest first, in full. */
    async conversations() {
      const ids = new Set((await traces()).flatMap((trace) => trace.conversationId ?? []).reverse());
      const found = await Promise.all([...ids].map((id) => collector.get(`/conversations/${id}`)));
      return found.sort((a, b) => a.startedAt.localeCompare(b.startedAt));
    },

    /** Asserts the whole set, in order of kind, and that nothing else was ever confirmed. Returns the findings. */
    async expectFindings(expected: { kind: string; [field: string]: unknown }[]) {
      const byKind = (list) => list.toSorted((a, b) => a.kind.localeCompare(b.kind));
      const check = async () => expect(byKind(await findings())).toMatchObject(byKind(expected));
      await vi.waitFor(check, { ...PATIENCE, timeout: 45_000 });
      await judged();
      await check();
      expect(await traces(), 'the scenario made traffic').not.toEqual([]);
      expect((await findings('withdrawn')).filter((finding) => finding.confidence === 'confirmed')).toEqual([]);
      return byKind(await findings());
    },

    async close() {
      await Promise.all(processes.map(({ running }) => running.stop()));
    },
  };
}
