import { end } from '../findings/citing.js';
import type { Finding } from '../findings/finding.js';
import { type Bench, judge } from '../findings/judge.js';
import type { Memory } from '../findings/memory.js';
import type { Present } from '../findings/present.js';
import { groupBy, largest } from '../model/collections.js';
import { type Activity, assemble, assembleOne } from '../model/conversation.js';
import { joinKeys } from '../model/joining.js';
import { claimKey, Names } from '../model/names.js';
import type { Trace } from '../model/observations.js';
import {
  endingAlias,
  IMPORTED,
  IMPORTED_CLAIMS,
  importedInstancesBehind,
  knowledgeInSnapshot,
  memoryOfHistory,
  readImportedClaims,
  unendedIn,
} from '../store/history.js';
import type { ImportMark, KeptFinding, Store } from '../store/store.js';
import { learnNames, toDerived } from './derive.js';
import { learnFrom, taskIndex } from './docket.js';

export type ImportedTrace = Trace & { mark: ImportMark };

/** An exported conversation holds the traces that it came with. Other history joins, but never a live trace. */
export function importedJoinKeys(trace: ImportedTrace): string[] {
  const { snapshotId } = trace.mark;
  return (snapshotId === null ? joinKeys(trace) : [`snapshot:${snapshotId}`]).map((key) => IMPORTED + key);
}

/** Derives imported traces, and judges those that came without findings. After a failure, open a new one. */
export class History {
  readonly #store: Store;
  readonly #bench: Bench;
  readonly #names: Names;
  readonly #memory: Memory;
  /** Nothing more is to come, so every waiting period is over. */
  readonly #afterwards: Present;

  static async open(store: Store, bench: Bench, stallAfterMs: number): Promise<History> {
    const names = new Names(await readImportedClaims(store));
    return new History(store, bench, stallAfterMs, names, memoryOfHistory(await store.getFacts()));
  }

  private constructor(store: Store, bench: Bench, stallAfterMs: number, names: Names, memory: Memory) {
    this.#store = store;
    this.#bench = bench;
    this.#names = names;
    this.#memory = memory;
    const nowMs = Number.MAX_SAFE_INTEGER;
    this.#afterwards = { nowMs, listeningSinceMs: 0, stallAfterMs, instances: new Map(), instancesOf: () => [] };
  }

  /** While a file is still being read, calls stay unjudged, since their other sides may lie further on. */
  async update(traces: ImportedTrace[], isImporting: boolean): Promise<void> {
    for (const [snapshotId, group] of groupBy(traces, ({ mark }) => mark.snapshotId)) {
      if (snapshotId === null) await this.#updateTelemetry(group, isImporting);
      else await this.#updateSnapshot(snapshotId, group);
    }
  }

  async #updateSnapshot(id: string, traces: ImportedTrace[]): Promise<void> {
    const snapshot = await this.#store.getSnapshot(id);
    if (!snapshot) return;
    const derived = toDerived(assembleOne(traces, knowledgeInSnapshot(snapshot, traces)), (one) => filing(one, []));
    await this.#store.saveDerived([derived]);
    await this.#store.saveJudgements({ findings: [], facts: [], judged: traces.map((trace) => trace.id) });
  }

  async #updateTelemetry(traces: ImportedTrace[], isImporting: boolean): Promise<void> {
    const { news, changedAliases } = learnNames(this.#names, traces);
    if (news.length > 0) {
      await this.#store.requeue({ usingAliases: changedAliases.map((alias) => IMPORTED + alias) });
      const facts = news.map((claim) => ({ shelf: IMPORTED_CLAIMS.name, key: claimKey(claim), value: claim }));
      await this.#store.saveJudgements({ findings: [], facts, judged: [] });
    }

    const instances = await importedInstancesBehind(this.#store, traces);
    const { activities, aliasesUsed } = assemble(traces, { names: this.#names, instances });
    const aliasesOf = (trace: Trace): string[] => [
      ...[...(aliasesUsed.get(trace.id) ?? [])].map((alias) => IMPORTED + alias),
      ...unendedIn([trace]).map(({ instanceId }) => endingAlias(instanceId)),
    ];
    await this.#store.saveDerived(
      activities.map((activity) => toDerived(activity, (trace) => filing(trace, aliasesOf(trace)))),
    );

    for (const activity of activities) learnFrom(activity, this.#bench, this.#memory);
    const due = activities.filter(({ calls }) => !isImporting || calls.length === 0);
    const callsAboutTask = taskIndex(activities);
    const findings: KeptFinding[] = [];
    for (const activity of due) {
      const scene = { activity, callsAboutTask, memory: this.#memory };
      const { proposals } = judge(scene, [], this.#afterwards, this.#bench);
      const verdicts = proposals.map(({ finding }) => finding);
      findings.push(...(await this.#rule(activity, verdicts)));
    }
    await this.#store.saveJudgements({
      findings,
      facts: this.#memory.takeChanges().map((fact) => ({ ...fact, shelf: IMPORTED + fact.shelf })),
      judged: due.flatMap((activity) => activity.traces.map((trace) => trace.id)),
    });
  }

  /** The verdicts, dated to the conversation's end, and the withdrawal of those that a later file has disproved. */
  async #rule({ traces, overview }: Activity, verdicts: Finding[]): Promise<KeptFinding[]> {
    const starts = traces.flatMap(({ observations }) => observations.map(({ startMs }) => startMs));
    const asOfMs = Math.round(overview?.lastMs ?? largest(starts));
    const importedMs = largest(traces.map((trace) => (trace as ImportedTrace).mark.importedMs));
    const known = await this.#store.getFindings({ traceIds: traces.map((trace) => trace.id) });
    const disproved = known.filter(({ id }) => !verdicts.some((verdict) => verdict.id === id));
    return [
      ...verdicts.map((verdict) => ({
        ...verdict,
        signature: IMPORTED + verdict.signature,
        raisedMs: asOfMs,
        endedMs: verdict.endedMs === null ? null : asOfMs,
        imported: { importedMs, asOfMs, ringConversationIds: [] },
      })),
      ...disproved.map(({ muted: _, ...finding }) => end(finding, 'withdrawn', asOfMs)),
    ];
  }
}

function filing(trace: Trace, aliasesUsed: string[]) {
  return { imported: true, unfinished: false, joinKeys: importedJoinKeys(trace as ImportedTrace), aliasesUsed };
}
