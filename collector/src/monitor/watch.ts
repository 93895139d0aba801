import { RULES } from '../findings/catalogue.js';
import { end } from '../findings/citing.js';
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
import { addTo, groupBy, unique } from '../model/collections.js';
import type { Activity } from '../model/conversation.js';
import { findDoings } from '../model/doing.js';
import type { Instance, Instances } from '../model/instances.js';
import type { Names } from '../model/names.js';
import type { Judgements, Store } from '../store/store.js';
import { Board } from './board.js';
import { Clearing, type Send } from './clearing.js';
import { type Case, Docket, narrowTo, type Ruling, taskIndex } from './docket.js';
import { giveWay } from './give-way.js';
import { Ledger } from './ledger.js';
import type { Need, Pacing } from './pacing.js';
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

export interface Look {
  /** The traces about which it has something new to say, or null when nothing at all has changed. */
  traceIds: string[] | null;
  /** Set when a finding was held back, because what is put off might disprove it. */
  need?: Need;
}

type PutOff = Pick<Pacing, 'sinceMs' | 'isBehind'>;

const REMEMBER_HABITS_MS = 30_000;

/** The wait graph is built whole, so a large one is built less often. */
const GRAPH_REST_MS_PER_ITEM = 0.05;
const LONGEST_GRAPH_REST_MS = 700;

/** So many cases share one read of their findings. */
const CASES_AT_ONCE = 500;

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
  readonly #clearing: Clearing;
  readonly #board = new Board();
  /** By trace. */
  readonly #explained = new Map<string, Set<string>>();
  #forming: Finding[] = [];
  #need: Need | undefined;
  #graphMs = Number.NEGATIVE_INFINITY;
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
    this.#clearing = new Clearing(store);
    this.#habits = new Habits(memory);
    this.bench = { rules: RULES, thresholds: settings.thresholds, onRuleFailure };
    this.#docket = new Docket(this.bench, memory);
  }

  /** Takes activities that were assembled together, and returns those in which something is open or waited for. */
  take(activities: Activity[], instances: Instances): Set<Activity> {
    const callsAboutTask = taskIndex(activities);
    for (const activity of activities) {
      this.#habits.learn(activity);
      this.#docket.add(activity, narrowTo(activity, callsAboutTask));
    }
    return new Set(activities.filter((activity) => this.#board.update(activity, instances)));
  }

  /**
   * Under load a look may be many steps away, and the docket would hold all their records. Most activities are
   * healthy, and this lets go of those at once. A finding, stored or to come, is left to the look.
   */
  async acquit(activities: Activity[], moment: Moment, names: Names): Promise<void> {
    if (moment.ended.length > 0) return;
    const present = this.#presentAt(moment, names);
    const deaths = this.#deaths();
    const cases = unique(activities.map((activity) => this.#docket.caseOf(activity)));
    const stored = await this.#findingsOf(cases);
    const acquit = (heard: Case): void => {
      const known = stored.get(heard) ?? [];
      if (known.some(({ isNote, kind }) => !isNote || !RULES.some((rule) => rule.kind === kind))) return;
      if (!deaths.some((death) => withCasualties(death, heard.activity, present)))
        this.#docket.acquit(heard, known, present);
    };
    await this.#quarantine.attemptEach('judge', cases, acquit, (heard) => this.#docket.remove(heard));
  }

  #presentAt(moment: Moment, names: Names): Present {
    const byAgent = names.instancesByAgent(moment.instances.values());
    return { ...moment, stallAfterMs: this.#settings.stallAfterMs, instancesOf: (agent) => byAgent.get(agent) ?? [] };
  }

  #deaths(): Finding[] {
    return this.#ledger.all('agent-down').filter(({ status }) => status !== 'withdrawn');
  }

  async look(moment: Moment, names: Names, putOff: PutOff): Promise<Look> {
    const wasWithheld = this.#need !== undefined;
    this.#need = undefined;
    const present = this.#presentAt(moment, names);
    const judgements: Judgements = { findings: [], facts: [], judged: [] };

    const deaths = moment.ended.flatMap((ended) =>
      names.agentsOf(ended).flatMap((agent) => judgeEnding(agent, ended, present) ?? []),
    );
    for (const death of deaths) {
      if (!this.#ledger.get(death.id) && !this.#ledger.open('agent-down').some(({ agent }) => agent === death.agent))
        this.#ledger.put(death);
    }
    const retold = this.#ledger.open('agent-down').flatMap((death) => this.#put(judgeReturn(death, present) ?? []));
    const healthy = await this.#hearCases(present, judgements, putOff);
    const recalled = this.#docket.adjournSurplus(present.nowMs);
    if (recalled.length > 0) await this.#store.requeue({ traceIds: recalled });
    const restMs = Math.min(this.#board.size * GRAPH_REST_MS_PER_ITEM, LONGEST_GRAPH_REST_MS);
    try {
      if (wasWithheld || Math.abs(present.nowMs - this.#graphMs) >= restMs)
        retold.push(...this.#judgeWaits(present, putOff));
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
    if (findings.length + facts.length + judged.length === 0) return { traceIds: null, need: this.#need };
    // Their other findings may now be absorbed, or have a cause. In this order, a crash only repeats the work.
    if (retold.length > 0) await this.#store.requeue({ traceIds: unique(retold) });
    if (findings.length + facts.length > 0) await this.#store.saveJudgements({ findings, facts, judged: [] });
    const cleared = await this.#clearing.clear(healthy, findings, present.nowMs);
    if (judged.length > 0) await this.#store.saveJudgements({ findings: [], facts: [], judged });
    const cited = findings.flatMap(({ evidence }) => evidence.map(({ traceId }) => traceId));
    return { traceIds: unique([...cited, ...cleared]), need: this.#need };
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

  /** Returns the sends that went well in conversations without a fault. */
  async #hearCases(present: Present, { findings, judged }: Judgements, putOff: PutOff): Promise<Send[]> {
    const isAllRead = putOff.sinceMs === undefined;
    const isCurrent = ({ traceIds }: { traceIds: string[] }): boolean => isAllRead || !traceIds.some(putOff.isBehind);
    const due = this.#docket.due(present.nowMs).filter(isCurrent);
    const deaths = this.#deaths();
    const healthy: Send[] = [];
    for (const acquittal of this.#docket.takeAcquittals(isCurrent)) {
      for (const note of acquittal.notes) findings.push(note);
      for (const send of acquittal.healthy) healthy.push(send);
      for (const id of acquittal.traceIds) {
        judged.push(id);
        this.#explained.delete(id);
      }
    }
    for (let from = 0; from < due.length; from += CASES_AT_ONCE) {
      const cases = due.slice(from, from + CASES_AT_ONCE);
      const stored = await this.#findingsOf(cases);
      const hear = (heard: Case): void => {
        const ruling = this.#hear(heard, stored.get(heard) ?? [], deaths, present, isAllRead);
        for (const finding of ruling.findings) findings.push(finding);
        for (const send of ruling.healthy) healthy.push(send);
        if (ruling.isWithheld) this.#need = 'soon';
        for (const id of heard.traceIds) {
          if (ruling.isFinal) judged.push(id);
          if (ruling.explained.size > 0 && heard.activity.overview?.status === 'active')
            this.#explained.set(id, ruling.explained);
          else this.#explained.delete(id);
        }
      };
      await this.#quarantine.attemptEach('judge', cases, hear, (heard) => this.#docket.remove(heard));
      await giveWay();
    }
    return healthy;
  }

  /** The stored findings of each case, with their evidence in it and no other. */
  async #findingsOf(cases: Case[]): Promise<Map<Case | undefined, Finding[]>> {
    const caseOf = new Map<string, Case>();
    for (const heard of cases) for (const id of heard.traceIds) caseOf.set(id, heard);
    const byCase = new Map<Case | undefined, Finding[]>();
    for (const finding of await this.#store.getFindings({ traceIds: [...caseOf.keys()] })) {
      for (const [heard, evidence] of groupBy(finding.evidence, ({ traceId }) => caseOf.get(traceId)))
        addTo(byCase, heard, { ...finding, evidence });
    }
    return byCase;
  }

  #hear(heard: Case, stored: Finding[], deaths: Finding[], present: Present, isAllRead: boolean): Ruling {
    const known = new Map(stored.map((one) => [one.id, one]));
    for (const { id } of deaths) {
      const death = withCasualties(this.#ledger.get(id) as Finding, heard.activity, present);
      if (!death) continue;
      this.#ledger.put(death);
      known.set(id, death);
    }
    return this.#docket.rule(heard, [...known.values()], present, isAllRead);
  }

  #judgeWaits(present: Present, putOff: PutOff): string[] {
    this.#graphMs = present.nowMs;
    // A second more, for the time that the news spent on its way and on the feed.
    const lagMs = putOff.sinceMs === undefined ? 0 : Math.max(0, present.nowMs - putOff.sinceMs) + 1000;
    const outlook = this.#board.look(present, this.#habits, lagMs);
    const isAllRead = putOff.sinceMs === undefined;
    /** What is put off may hold the progress, or the free worker, that disproves a new finding. */
    const admit = (findings: Finding[], before: Finding[], need: Need): Finding[] => {
      if (isAllRead) return findings;
      const known = new Map(before.map(({ id, confidence }) => [id, confidence]));
      const admitted = findings.filter(
        ({ id, status, confidence }) => status !== 'open' || known.get(id) === confidence,
      );
      if (admitted.length < findings.length && this.#need !== 'now') this.#need = need;
      return admitted;
    };
    const open = this.#ledger.open('deadlock');
    const deadlocks = judgeDeadlocks(outlook, open, this.#forming);
    this.#forming = admit(deadlocks.forming, this.#forming, 'now');
    const retold = this.#put(admit(deadlocks.findings, open, 'now'));
    const confirmed = this.#ledger.open('deadlock').filter(({ confidence }) => confidence === 'confirmed');
    if (this.#settings.breakDeadlocks)
      for (const finding of confirmed) this.#intervene(finding, 'policy', present.nowMs);

    const casualties = new Set(
      this.#ledger.all('agent-down').flatMap(({ evidence }) => evidence.filter(({ lost }) => lost).map(({ id }) => id)),
    );
    const isExplained = ({ id, traceId }: Call): boolean =>
      casualties.has(id) || this.#explained.get(traceId)?.has(id) === true;
    const stuck = this.#ledger.open('task-stuck');
    retold.push(...this.#put(admit(judgeStuck(outlook, stuck, isExplained), stuck, 'soon')));

    const doings = findDoings(outlook.graph);
    for (const agent of this.#memory.all(DOING).keys()) if (!doings.has(agent)) this.#memory.delete(DOING, agent);
    for (const [agent, doing] of doings) this.#memory.set(DOING, agent, doing);
    return retold;
  }
}
