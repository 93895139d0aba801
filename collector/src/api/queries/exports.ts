/** A conversation in each form in which it can leave, and where it came from. */

import { exportFinding } from '../../export/findings.js';
import { markdownOf } from '../../export/markdown.js';
import { conversationWithoutContent, findingWithoutContent } from '../../export/without-content/conversation.js';
import { recordsWithoutContent } from '../../export/without-content/records.js';
import { inertJson } from '../../format/inert.js';
import { findExchanges } from '../../model/calls.js';
import { compareText, groupBy, unique } from '../../model/collections.js';
import { isLost } from '../../model/instances.js';
import type { Claim } from '../../model/names.js';
import type { TraceRecords } from '../../model/records.js';
import { findWaits } from '../../model/waits.js';
import { encodeRecords } from '../../otlp/encode.js';
import { IMPORTED_CARDS, unendedIn } from '../../store/history.js';
import { readShelf } from '../../store/knowledge.js';
import type { Page, Store, StoredFinding } from '../../store/store.js';
import { mermaidOf } from '../../story/mermaid.js';
import { momentsOf } from '../../story/moments.js';
import { outsiderOf } from '../../story/wording.js';
import { FILE_FORMAT, FILE_VERSION } from '../schemas/formats.js';
import type { AgentCard, ConversationFile, ExportQuery, Provenance, Telemetry } from '../schemas/sharing.js';
import { type Loaded, loadConversation } from './activities.js';
import { readCards } from './cards.js';
import { getConversation } from './conversations.js';
import { findRingConversations } from './findings.js';
import { toTime } from './parameters.js';

const LISTED_REPLAYS = 50;

export async function exportConversation(
  store: Store,
  traceId: string,
  { format = 'a2ascope', content = true }: ExportQuery,
): Promise<{ id: string; text: string } | null> {
  if (format === 'mermaid' || format === 'markdown') {
    const found = await getConversation(store, traceId);
    if (!found) return null;
    const shown = content ? found : conversationWithoutContent(found);
    const text = format === 'markdown' ? markdownOf(shown) : mermaidOf(momentsOf(shown), outsiderOf(shown));
    return { id: found.id, text: `${text}\n` };
  }

  const loaded = await loadConversation(store, traceId);
  const id = loaded?.activity.overview?.id;
  if (!loaded || !id) return null;
  const records = await store.getTraces(traceIdsOf(loaded));
  const telemetry = toTelemetry(content ? records : records.map(recordsWithoutContent));
  const exported = format === 'otlp' ? telemetry : await toFile(store, id, loaded, content, telemetry);
  return { id, text: `${inertJson(exported)}\n` };
}

function traceIdsOf({ activity }: Loaded): string[] {
  return activity.traces.map((trace) => trace.id);
}

function toTelemetry(records: TraceRecords[]): Telemetry {
  return encodeRecords(
    records.flatMap(({ spans }) => spans),
    records.flatMap(({ logs }) => logs),
  );
}

async function toFile(
  store: Store,
  id: string,
  loaded: Loaded,
  content: boolean,
  telemetry: Telemetry,
): Promise<ConversationFile> {
  const { activity, instances, snapshot, isCurrent } = loaded;
  const judged = await store.getFindings({ traceIds: traceIdsOf(loaded) });
  const findings = await Promise.all(
    judged.map(async (finding) => exportFinding(finding, await findRingConversations(store, finding))),
  );
  const awaited = findWaits(activity, instances).filter(isCurrent);
  return {
    ...{ format: FILE_FORMAT, version: FILE_VERSION, id },
    exportedAt: toTime(snapshot?.exportedMs ?? Date.now()),
    content: content && (snapshot?.hasContent ?? true),
    findings: content ? findings : findings.map(findingWithoutContent),
    cards: await cardsOf(store, loaded, judged),
    names: claimsUsed(loaded),
    lostSpanIds: unendedIn(activity.traces).flatMap((span) => (isLost(span, instances) ? span.id : [])),
    awaitedCallIds: unique(awaited.map(({ call }) => call.id)),
    telemetry,
  };
}

function claimsUsed(loaded: Loaded): Claim[] {
  const { activity, names, claims } = loaded;
  const { aliasesUsed } = findExchanges(activity.traces, loaded);
  const used = new Set([...aliasesUsed.values()].flatMap((aliases) => [...aliases]));
  for (const span of activity.traces.flatMap((trace) => trace.observations)) names.emitter(span, used);
  return claims.filter(({ alias }) => used.has(alias));
}

/** Of its agents, and of those that a finding names: each address's card at the time, and the one before it. */
async function cardsOf(
  store: Store,
  { activity, mark, snapshot }: Loaded,
  judged: StoredFinding[],
): Promise<AgentCard[]> {
  if (snapshot) return [...((await readShelf(store, IMPORTED_CARDS)).get(snapshot.id) ?? [])];
  const { agents = [], startMs = 0, lastMs = 0 } = activity.overview ?? {};
  const told = judged.map(({ summary, fix }) => `${summary} ${fix}`).join(' ');
  const isCited = (agent: string): boolean =>
    agents.includes(agent) || judged.some((finding) => finding.agent === agent) || told.includes(`${agent}'s card`);
  const cards = await readCards(store, mark ? 'imported' : 'live', isCited);
  return [...groupBy(cards, ({ fetchedFrom }) => fetchedFrom).values()].flatMap((versions) => {
    versions.sort((a, b) => compareText(a.firstSeenAt, b.firstSeenAt));
    const seenBy = (ms: number): number => versions.filter(({ firstSeenAt }) => firstSeenAt <= toTime(ms)).length;
    return versions.slice(Math.max(0, seenBy(startMs) - 2), Math.max(1, seenBy(lastMs)));
  });
}

export async function getProvenance(store: Store, traceId: string): Promise<Provenance | null> {
  const members = await store.getConversationTraces(traceId.toLowerCase());
  if (!members) return null;
  const mark = (await store.getImportMarks([members.id])).get(members.id);
  const snapshot = mark?.snapshotId ? await store.getSnapshot(mark.snapshotId) : null;
  const replays = await store.findReplays(members.traceIds, LISTED_REPLAYS);
  return {
    imported: mark
      ? {
          at: toTime(mark.importedMs),
          exportedAt: snapshot && toTime(snapshot.exportedMs),
          content: snapshot?.hasContent ?? true,
        }
      : null,
    replays: replays.map(({ id, status, startMs }) => ({ id, status, startedAt: toTime(startMs) })),
  };
}

export async function findConversationCards(store: Store, traceId: string): Promise<Page<AgentCard> | null> {
  const loaded = await loadConversation(store, traceId);
  if (!loaded) return null;
  return { items: await cardsOf(store, loaded, await store.getFindings({ traceIds: traceIdsOf(loaded) })), next: null };
}
