import { LIVE_KINDS } from '../../findings/finding.js';
import { ringPath } from '../../findings/kinds/live/ring.js';
import { addTo, keyOf, unique } from '../../model/collections.js';
import { HEALTH_WINDOW_MS, type Trouble } from '../../model/health.js';
import { LISTED_EVIDENCE } from '../../store/bounds.js';
import type { FindingFilter, Page, PageRequest, Store, StoredFinding } from '../../store/store.js';
import type * as Api from '../schemas/findings.js';
import { pageByKey, pageOf, parseRange, type Range, toTime } from './parameters.js';

export async function findFindings(store: Store, query: Api.FindingQuery): Promise<Page<Api.FindingGroup>> {
  const [same] = await store.getFindings({ ids: query.sameAs === undefined ? [] : [query.sameAs] });
  if (query.sameAs !== undefined && !same) return { items: [], next: null };
  const filter: FindingFilter = {
    ...parseRange(query),
    ...{ kind: query.kind, agent: query.agent || undefined, signature: same?.signature },
    statuses: query.status ? [query.status] : ['open', 'resolved'],
    withMuted: query.muted,
    grouped: query.grouped ?? true,
    source: query.imported === undefined ? 'any' : query.imported ? 'imported' : 'live',
  };
  const { items, next } = await store.findFindings(filter, pageOf(query));
  const groups = items.map(async ({ finding, count, openCount, firstMs, lastMs, examples }) => ({
    ...(await toFinding(store, finding)),
    imported: finding.imported !== undefined,
    ...{ count, openCount, firstAt: toTime(firstMs), lastAt: toTime(lastMs) },
    examples: examples.map(({ atMs, ...example }) => ({ ...example, at: toTime(atMs) })),
  }));
  return { items: await Promise.all(groups), next };
}

export async function getFinding(store: Store, id: string): Promise<Api.Finding | null> {
  const [finding] = await store.getFindings({ ids: [id] });
  return finding && !finding.isNote
    ? toFinding(store, { ...finding, evidence: finding.evidence.slice(0, LISTED_EVIDENCE) })
    : null;
}

export async function toFinding(store: Store, finding: StoredFinding): Promise<Api.Finding> {
  const { id, kind, status, confidence, causeId, agent, summary, fix, muted, endedMs, ring, intervention } = finding;
  const conversationIds = await findRingConversations(store, finding);
  const members = ring?.map(({ agent, taskId, callId, waitsBy, sinceMs }, index) => ({
    ...{ agent, taskId, callId, waitsBy },
    conversationId: conversationIds[index] ?? null,
    waitingSince: toTime(sinceMs),
    waitedMs: Math.max(0, (endedMs ?? finding.imported?.asOfMs ?? Date.now()) - sinceMs),
  }));
  return {
    ...{ id, kind, status, confidence, causeId, agent, summary, fix, muted },
    raisedAt: toTime(finding.raisedMs),
    endedAt: endedMs === null ? null : toTime(endedMs),
    evidence: finding.evidence.map(({ id: callId, lost: _, ...citation }) => ({ callId, ...citation })),
    ring: members ?? null,
    breakable: status === 'open' && (ring?.some((member) => member.breakable) ?? false),
    intervention: intervention && {
      by: intervention.by,
      at: toTime(intervention.atMs),
      agent: intervention.agent,
      callId: intervention.callId,
    },
  };
}

export async function findRingConversations(
  store: Store,
  { ring, imported }: StoredFinding,
): Promise<(string | null)[]> {
  if (imported) return imported.ringConversationIds;
  const found = await Promise.all((ring ?? []).map(({ callId }) => store.getConversationTraces(traceOf(callId))));
  return found.map((conversation) => conversation?.id ?? null);
}

function traceOf(callId: string): string {
  return callId.slice(0, callId.indexOf('-'));
}

export async function findMutes(store: Store, query: Partial<PageRequest>): Promise<Page<Api.Mute>> {
  return pageByKey(await store.getMutes(), ({ agent, kind, source }) => keyOf(agent, kind, source), query);
}

export async function findCommands(store: Store, instanceId: string): Promise<Page<Api.Command>> {
  const items = (await store.getFindings({ openOf: ['deadlock'] })).flatMap(
    ({ id, ring, intervention }): Api.Command[] => {
      if (!ring || intervention?.instanceId !== instanceId) return [];
      const { callId, taskId, atMs } = intervention;
      const message = `a2ascope aborted this call to break a deadlock: ${ringPath(ring)}`;
      return [{ id: `${id}-${atMs}`, kind: 'abort', spanId: callId.slice(callId.indexOf('-') + 1), taskId, message }];
    },
  );
  return { items, next: null };
}

async function findAll(store: Store, filter: FindingFilter): Promise<StoredFinding[]> {
  const findings: StoredFinding[] = [];
  let cursor: string | undefined;
  do {
    const { items, next } = await store.findFindings(filter, { limit: 1000, cursor });
    findings.push(...items.map(({ finding }) => finding));
    cursor = next ?? undefined;
  } while (cursor);
  return findings;
}

function agentsOf({ agent, ring }: StoredFinding): string[] {
  return unique([agent, ...(ring ?? []).map((member) => member.agent)]);
}

/** By agent, the latest first: what is wrong now, and what went wrong lately and has not been seen to work since. */
export async function findTroubles(store: Store): Promise<Map<string, Trouble[]>> {
  const troubles = new Map<string, Trouble[]>();
  for (const finding of await findAll(store, { statuses: ['open'], grouped: true })) {
    const isCurrent =
      LIVE_KINDS.some((kind) => kind === finding.kind) || Date.now() - finding.raisedMs < HEALTH_WINDOW_MS;
    if (!isCurrent || finding.confidence !== 'confirmed' || finding.causeId !== null) continue;
    for (const agent of agentsOf(finding)) addTo(troubles, agent, finding);
  }
  return troubles;
}

/** Those that were raised in the range, and are confirmed. */
export async function findDeadlocks(store: Store, range: Range): Promise<{ raisedMs: number; agents: string[] }[]> {
  const times = parseRange(range);
  const deadlocks = await findAll(store, {
    ...times,
    kind: 'deadlock',
    statuses: ['open', 'resolved'],
    withMuted: true,
  });
  return deadlocks
    .filter(({ confidence, raisedMs }) => confidence === 'confirmed' && raisedMs >= (times.fromMs ?? 0))
    .map((finding) => ({ raisedMs: finding.raisedMs, agents: agentsOf(finding) }));
}
