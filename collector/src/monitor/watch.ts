import { isSend } from '#sdk/wire/model';
import { RULES } from '../findings/catalogue.js';
import { arrivalOf, end } from '../findings/citing.js';
import { type Finding, type Intervention, type Kind, LIVE_KINDS } from '../findings/finding.js';
import { Habits } from '../findings/habits.js';
import type { Bench } from '../findings/judge.js';
import { judgeEnding, judgeReturn, withCasualties } from '../findings/kinds/live/agent-down.js';
import { judgeDeadlocks } from '../findings/kinds/live/deadlock.js';
import { chooseIntervention } from '../findings/kinds/live/ring.js';
import { judgeStuck } from '../findings/kinds/live/task-stuck.js';
import { DOING, Memory, UNJUDGED_ENDINGS } from '../findings/memory.js';
import type { Present } from '../findings/present.js';
import type { Thresholds } from '../findings/rule.js';
import type { Call } from '../model/calls.js';
import { keyOf, unique } from '../model/collections.js';
import type { Activity } from '../model/conversation.js';
import { findDoings } from '../model/doing.js';
import type { Instance, Instances } from '../model/instances.js';
import type { Names } from '../model/names.js';
import type { Judgements, Store } from '../store/store.js';
import { Board } from './board.js';
import { type Case, Docket, type Ruling, taskIndex } from './docket.js';
import { Ledger } from './ledger.js';
import type { Quarantine } from './quarantine.js';

export interface WatchSettings {
  stallAfterMs: number;
  thresholds: Partial<Record<Kind, Thresholds>>;
  /** Whether a confirmed deadlock is broken without being asked. */
  breakDeadlocks: boolean;
}

/** The instances at one moment. It is judged once all that had arrived by then has been read. */
export interface Moment extends Pick<Present, 'nowMs' | 'listeningSinceMs' | 'instances'> {
  ended: Instance[];
}

const REMEMBER_HABITS_MS = 30_000;

/** Turns activities and the passing of time into findings. After a failure of the store, start a new one. */
export class Watch {
  readonly bench: Bench;
  readonly #store: Store;
  readonly #settings: WatchSettings;
  readonly #memory: Memory;
  readonly #ledger: Ledger;
  readonly #quarantine: Quarantine;
  readonly #habits: Habits;
  readonly #docket: Docket;
  readonly #board = new Board();
  /** By trace. */
  readonly #explained = new Map<string, Set<string>>();
  #forming: Finding[] = [];
  #rememberedMs = Number.NEGATIVE_INFINITY;

  static async open(
    store: Store,
    settings: WatchSettings,
    quarantine: Quarantine,
    warn: (message: string) => void,
  ): Promise<Watch> {
    return new Watch(store, settings, new Memory(await store.getFacts()), await Ledger.open(store), quarantine, warn);
  }

  private constructor(
    store: Store,
    settings: WatchSettings,
    memory: Memory,
    ledger: Ledger,
    quarantine: Quarantine,
    warn: (message: string) => void,
  ) {
    const failed = new Set<Kind>();
    const onRuleFailure = (kind: Kind, error: unknown): void => {
      if (!failed.has(kind))
        warn(`The rule for ${kind} failed, and may miss faults: ${(error as Error).stack ?? error}`);
      failed.add(kind);
    };
    this.#store = store;
    this.#settings = settings;
    this.#memory = memory;
    this.#ledger = ledger;
    this.#quarantine = quarantine;
    this.#habits = new Habits(memory);
    this.bench = { rules: RULES, thresholds: settings.thresholds, onRuleFailure };
    this.#docket = new Docket(this.bench, memory);
  }

  /** Takes activities that were assembled together, and returns those in which something is open or waited for. */
  take(activities: Activity[], instances: Instances): Set<Activity> {
    const callsAboutTask = taskIndex(activities);
    for (const activity of activities) {
      this.#habits.learn(activity);
      this.#docket.add(activity, callsAboutTask);
    }
    return new Set(activities.filter((activity) => this.#board.update(activity, instances)));
  }

  /** Returns the traces about which it has something new to say, or null when nothing at all has changed. */
  async look(moment: Moment, names: Names): Promise<string[] | null> {
    const byAgent = names.instancesByAgent(moment.instances.values());
    const present: Present = {
      ...moment,
      stallAfterMs: this.#settings.stallAfterMs,
      instancesOf: (agent) => byAgent.get(agent) ?? [],
    };
    const judgements: Judgements = { findings: [], facts: [], judged: [] };

    const deaths = moment.ended.flatMap((ended) =>
      names.agentsOf(ended).flatMap((agent) => judgeEnding(agent, ended, present) ?? []),
    );
    for (const death of deaths) {
      if (!this.#ledger.get(death.id) && !this.#ledger.open('agent-down').some(({ agent }) => agent === death.agent))
        this.#ledger.put(death);
    }
    const retold = this.#ledger.open('agent-down').flatMap((death) => this.#put(judgeReturn(death, present) ?? []));
    const healthy = await this.#hearCases(present, judgements);
    try {
      retold.push(...this.#judgeWaits(present));
    } catch (error) {
      // The graph is of all traces at once, so none can be blamed.
      this.bench.onRuleFailure('deadlock', error);
    }

    if (present.nowMs - this.#rememberedMs >= REMEMBER_HABITS_MS) {
      this.#habits.remember();
      this.#rememberedMs = present.nowMs;
    }
    judgements.findings.push(...this.#ledger.takeChanges(present.nowMs));
    const endings = moment.ended.map(({ instanceId: key }) => ({
      shelf: UNJUDGED_ENDINGS.name,
      key,
      value: undefined,
    }));
    judgements.facts = [...this.#memory.takeChanges(), ...endings];
    const { findings, facts, judged } = judgements;
    if (findings.length + facts.length + judged.length === 0) return null;
    // Their other findings may now be absorbed, or have a cause. In this order, a crash only repeats the work.
    if (retold.length > 0) await this.#store.requeue({ traceIds: unique(retold) });
    if (findings.length + facts.length > 0) await this.#store.saveJudgements({ findings, facts, judged: [] });
    const cleared = await this.#clearWhatIsOver(healthy, present.nowMs);
    if (judged.length > 0) await this.#store.saveJudgements({ findings: [], facts: [], judged });
    return unique([...findings.flatMap(({ evidence }) => evidence.map(({ traceId }) => traceId)), ...cleared]);
  }

  /** Returns the finding's traces, or why the deadlock cannot be broken. */
  async breakDeadlock(id: string, nowMs: number): Promise<{ traceIds: string[] } | { refused: string }> {
    const finding = this.#ledger.get(id);
    if (finding?.kind !== 'deadlock' || finding.status !== 'open') return { refused: 'This is not an open deadlock' };
    if (!this.#intervene(finding, 'user', nowMs)) {
      return { refused: 'No agent in the ring lets its calls be aborted. Start one with --break-deadlocks' };
    }
    await this.#store.saveJudgements({ findings: this.#ledger.takeChanges(nowMs), facts: [], judged: [] });
    return { traceIds: unique(finding.evidence.map(({ traceId }) => traceId)) };
  }

  /** Resolves all that blames a retired agent. Returns the traces of what was still going on. */
  async forget(agent: string, nowMs: number): Promise<string[]> {
    const open = LIVE_KINDS.flatMap((kind) => this.#ledger.open(kind)).filter((finding) => finding.agent === agent);
    await this.#store.closeFindings(agent, nowMs);
    return this.#put(open.map((finding) => end(finding, 'resolved', nowMs)));
  }

  #intervene(finding: Finding, by: Intervention['by'], nowMs: number): boolean {
    const intervention = finding.intervention ?? chooseIntervention(finding, by, nowMs);
    this.#ledger.put({ ...finding, intervention });
    return intervention !== null;
  }

  #put(findings: Finding | Finding[]): string[] {
    return [findings].flat().flatMap((finding) => this.#ledger.put(finding));
  }

  /** Returns the calls that went well in conversations without a fault. */
  async #hearCases(present: Present, { findings, judged }: Judgements): Promise<Call[]> {
    const cases = this.#docket.due(present.nowMs);
    const deaths = this.#ledger.all('agent-down').filter(({ status }) => status !== 'withdrawn');
    const healthy: Call[] = [];
    for (const heard of cases) {
      const traceIds = heard.activity.traces.map((trace) => trace.id);
      const ruling = await this.#quarantine.attempt('judge', traceIds, () =>
        this.#hear(heard, traceIds, deaths, present),
      );
      if (!ruling) {
        this.#docket.remove(heard);
        continue;
      }
      findings.push(...ruling.findings);
      healthy.push(...ruling.healthy);
      for (const id of traceIds) {
        if (ruling.isFinal) judged.push(id);
        if (ruling.explained.size > 0 && heard.activity.overview?.status === 'active')
          this.#explained.set(id, ruling.explained);
        else this.#explained.delete(id);
      }
    }
    return healthy;
  }

  async #hear(heard: Case, traceIds: string[], deaths: Finding[], present: Present): Promise<Ruling> {
    const known = new Map<string, Finding>((await this.#store.getFindings({ traceIds })).map((one) => [one.id, one]));
    for (const { id } of deaths) {
      const death = withCasualties(this.#ledger.get(id) as Finding, heard.activity, present);
      if (!death) continue;
      this.#ledger.put(death);
      known.set(id, death);
    }
    return this.#docket.rule(heard, [...known.values()], present);
  }

  #judgeWaits(present: Present): string[] {
    const outlook = this.#board.look(present, this.#habits);
    const deadlocks = judgeDeadlocks(outlook, this.#ledger.open('deadlock'), this.#forming);
    this.#forming = deadlocks.forming;
    const retold = this.#put(deadlocks.findings);
    const confirmed = this.#ledger.open('deadlock').filter(({ confidence }) => confidence === 'confirmed');
    if (this.#settings.breakDeadlocks)
      for (const finding of confirmed) this.#intervene(finding, 'policy', present.nowMs);

    const casualties = new Set(
      this.#ledger.all('agent-down').flatMap(({ evidence }) => evidence.filter(({ lost }) => lost).map(({ id }) => id)),
    );
    const isExplained = ({ id, traceId }: Call): boolean =>
      casualties.has(id) || this.#explained.get(traceId)?.has(id) === true;
    retold.push(...this.#put(judgeStuck(outlook, this.#ledger.open('task-stuck'), isExplained)));

    const doings = findDoings(outlook.graph);
    for (const agent of this.#memory.all(DOING).keys()) if (!doings.has(agent)) this.#memory.delete(DOING, agent);
    for (const [agent, doing] of doings) this.#memory.set(DOING, agent, doing);
    return retold;
  }

  /** A fault between two agents is over once a later send between them has gone well. */
  async #clearWhatIsOver(healthy: Call[], nowMs: number): Promise<string[]> {
    const sends = healthy
      .filter(({ method }) => isSend(method))
      .map((call) => {
        const { caller, callee, startMs, endMs } = call;
        return { caller, callee, sentMs: arrivalOf(call) - ((endMs ?? startMs) - startMs) };
      });
    const latest = new Map(
      sends.sort((a, b) => a.sentMs - b.sentMs).map((send) => [keyOf(send.caller, send.callee), send]),
    );
    const traceIds: string[] = [];
    for (const send of latest.values()) traceIds.push(...(await this.#store.clearFindings(send, nowMs)));
    return traceIds;
  }
}
