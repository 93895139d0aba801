import type { Moment } from '../../../collector/src/story/moments';
import { isFailed } from '../../../collector/src/story/wording';
import type { Finding } from '../api/types';

/** A number for each call, root or plan that proves a finding, in the order of `ids`. */
export function numberEvidence(findings: Pick<Finding, 'evidence'>[], ids: string[]): Map<string, number> {
  const cited = new Set(findings.flatMap(({ evidence }) => evidence.map(({ callId }) => callId)));
  return new Map([...new Set(ids)].filter((id) => cited.has(id)).map((id, index) => [id, index + 1]));
}

export const callIdsOf = ({ callId, folded }: Moment) => (folded.length > 0 ? folded.map(({ id }) => id) : [callId]);

/** Where a link to a call leads: to its failure, or else to its start. */
export function momentOfCall(moments: Moment[], callId: string | null): Moment | undefined {
  if (callId === null) return undefined;
  const own = moments.filter((moment) => callIdsOf(moment).includes(callId));
  return own.find(isFailed) ?? own[0];
}

/** Leaves out the evidence, the other news of its tasks, and the calls above it, which only passed the fault on. */
export function unexplained(moments: Moment[], evidence: ReadonlyMap<string, number>): Moment[] {
  const calls = new Map(moments.map(({ callId, call }) => [callId, call]));
  const explained = new Set<string>();
  for (const cited of evidence.keys()) {
    for (let id: string | null = cited; id && !explained.has(id); id = calls.get(id)?.parentId ?? null)
      explained.add(id);
  }
  const tasks = new Set([...explained].flatMap((id) => calls.get(id)?.taskId ?? []));
  const repeatsTask = ({ call }: Moment) => call?.taskId && !call.error && tasks.has(call.taskId);
  return moments.filter((moment) => !explained.has(moment.callId) && !repeatsTask(moment));
}
