/**
 * Stages faults and their healthy look-alikes on real agents, in Node and in Python, on both versions of the official
 * SDK, each in its own process under the preload. The scenarios are model-labelled. Their functions are passed on as
 * text, so they can use only what they are handed: see kit.mjs and agent.mjs.
 */
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { hasPython } from '../../../scripts/python-environments.js';
import { startCluster } from '../../cluster/cluster.js';
import { type Collector, startCollector } from '../../support/collector.js';
import type { Running } from '../../support/processes.js';
import type { Language, Part, Version } from './cast.js';
import { node } from './node.js';
import { environmentOf, python } from './python/index.js';

export type { Version };

const CASTS = { Node: node, Python: python };
const VERSIONS: Version[] = ['0.3', '1.x'];

// biome-ignore lint/suspicious/noExplicitAny: what a function is handed is untyped JavaScript in another process
type Staged = (handed: any) => unknown;

export interface ProcessOptions {
  params?: object;
  env?: Record<string, string>;
  /** By default, both are the scenario's. */
  version?: Version;
  language?: Language;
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
  /** Python's SDK cancels the executor of a canceled task. This one swallows that, and runs on as one in Node does. */
  outlivesCancel?: boolean;
}

export interface Fleets {
  /** The versions that it runs on in Node. By default, both. */
  node?: Version[];
  /** The versions that it runs on in Python, under `npm run test:scenarios`. By default, both. */
  python?: Version[];
  /** The one of those that `npm test` runs too. */
  sample?: Version;
  /** It is staged in Node, but casts some of its parts in Python. */
  isMixed?: boolean;
}

const answer = (turn) => {
  turn.state('working');
  return `About “${turn.text}”: all is well.`;
};

/** On a cluster each look is many distributed queries, which would take the monitor's share of the machine. */
export const PATIENCE = { timeout: 90_000, interval: process.env.SCENARIO_CLUSTER ? 1000 : 250 };

/** Call once a file. Its scenarios share one collector and run side by side. */
export function scenarios(serveArgs: string[] = ['--stall-after', '5s']) {
  let collector: Collector;
  let count = 0;
  let declared = 0;
  beforeAll(async () => {
    if (hasPython()) await Promise.all(VERSIONS.map(environmentOf));
    collector = await (process.env.SCENARIO_CLUSTER ? startCluster : startCollector)({ args: serveArgs });
  }, 600_000);
  afterAll(() => collector.stop());

  return (title: string, play: (stage: Stage) => Promise<void>, fleets: Fleets = {}) => {
    const { node = VERSIONS, python = VERSIONS, sample, isMixed } = fleets;
    // The whole matrix would not fit into CI, so there a file's scenarios take turns on the two versions.
    const turn = declared++ % node.length;
    const chosen = {
      Node: node.filter((_, index) => process.env.SCENARIO_MATRIX || index === turn),
      Python: python.filter((version) => process.env.SCENARIO_MATRIX || version === sample),
    };
    for (const [language, versions] of Object.entries(chosen) as [Language, Version[]][]) {
      for (const version of versions) {
        const options = { timeout: 180_000, skip: (isMixed || language === 'Python') && !hasPython() };
        test.concurrent(`${title} (${isMixed ? 'Node and Python' : language} ${version})`, options, async () => {
          const stage = openStage(collector, version, `s${++count}`, language);
          try {
            await play(stage);
          } catch (error) {
            console.error(`${title} (${language} ${version})\n${await stage.account().catch(String)}`);
            throw error;
          } finally {
            await stage.close();
          }
        });
      }
    }
  };
}

export type Stage = ReturnType<typeof openStage>;

/** Names end in `.tag`, which tells this scenario's findings from those of the others. */
export function openStage(
  collector: Collector & { ingestUrl?: string },
  version: Version,
  tag: string,
  language: Language = 'Node',
) {
  const processes: { name: string; observed: boolean; running: Running }[] = [];
  const isOurs = (name: string | null) => name?.endsWith(`.${tag}`) === true;

  function partOf(role: string, script: object, options: ProcessOptions, more: object = {}): Part {
    const { params = {}, observed = true } = options;
    const name = `${role}.${tag}`;
    const texts = Object.entries(script).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
    const ownVersion = options.version ?? version;
    const env = {
      A2ASCOPE_ENDPOINT: collector.ingestUrl ?? collector.url,
      A2ASCOPE_NAME: name,
      STAGE_SDK: ownVersion,
      ...more,
      ...options.env,
    };
    return { name, version: ownVersion, observed, env, params, script: Object.fromEntries(texts) };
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
    ...{ collector, version, language, findings, judged },

    async agent(role: string, options: AgentOptions = {}) {
      const { execute = answer, cancel, routes, pushSender, binding = 'JSONRPC', port = 0 } = options;
      const { outlivesCancel = false, language: own = language } = options;
      const part = partOf(role, { execute, cancel, routes, pushSender }, options, { STAGE_PORT: String(port) });
      const { running, listening, set } = await CASTS[own].agent(part, { binding, outlivesCancel });
      processes.push({ ...part, running });
      /** What its user gets when its executor throws: from Node's SDK a failed task, from Python's an error. */
      const threw = (words = '') =>
        own === 'Node'
          ? { value: { state: 'failed', text: expect.stringContaining(words) } }
          : { error: expect.stringContaining(words) };
      return { name: part.name, url: await listening, running, set, stop: running.stop, threw };
    },

    /** Runs a calling script, and gives `{ name, value }` or `{ name, error }`. Its process stays until the stage closes. */
    async user(run: Staged, params: object = {}, options: UserOptions = {}) {
      const part = partOf(options.role ?? 'user', { run }, { ...options, params });
      const { running, outcome } = await CASTS[options.language ?? language].user(part);
      processes.push({ ...part, running });
      // A script that the stage ends in mid-call has no outcome.
      const cutShort = running.exited.then(() => ({ error: running.output() }));
      return { name: part.name, ...(await Promise.race([outcome.catch(() => cutShort), cutShort])) };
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

    /** What was found and what each process printed, to explain a failure. */
    async account() {
      const found = (await findings()).map(
        ({ kind, status, confidence, summary }) => `${kind} (${status}, ${confidence}): ${summary}`,
      );
      const printed = processes.map(
        ({ name, running }) =>
          `${name}: ${running
            .output()
            .replace(/^stage .*\n/gm, '')
            .slice(-1500)}`,
      );
      return [...found, ...printed].join('\n');
    },

    async close() {
      await Promise.all(processes.map(({ running }) => running.stop()));
    },
  };
}
