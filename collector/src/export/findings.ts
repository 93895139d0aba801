/** A finding as the export file holds it, and back. */

import type { ExportedFinding } from '../api/schemas/sharing.js';
import type { Kind } from '../findings/finding.js';
import { IMPORTED } from '../store/history.js';
import type { KeptFinding } from '../store/store.js';

const toTime = (ms: number): string => new Date(ms).toISOString();

/** RFC 3339 allows a leap second, which `Date` does not. */
export const fromTime = (time: string): number => Date.parse(time.replace(/(T\d\d:\d\d):60/i, '$1:59'));

const unprefixed = (signature: string): string =>
  signature.startsWith(IMPORTED) ? signature.slice(IMPORTED.length) : signature;

export function exportFinding(finding: KeptFinding, ringConversationIds: (string | null)[]): ExportedFinding {
  const { id, kind, status, confidence, causeId, agent, summary, fix, endedMs, ring, intervention } = finding;
  return {
    ...{ id, kind, note: finding.isNote, status, confidence, causeId, agent, summary, fix },
    signature: unprefixed(finding.signature),
    raisedAt: toTime(finding.raisedMs),
    endedAt: endedMs === null ? null : toTime(endedMs),
    evidence: finding.evidence.map(({ id: callId, caller, callee }) => ({ callId, caller, callee })),
    ring:
      ring?.map(({ agent, taskId, callId, waitsBy, sinceMs }, index) => {
        const conversationId = ringConversationIds[index] ?? null;
        return { agent, taskId, callId, conversationId, waitsBy, waitingSince: toTime(sinceMs) };
      }) ?? null,
    intervention: intervention && {
      ...{ by: intervention.by, agent: intervention.agent, callId: intervention.callId },
      at: toTime(intervention.atMs),
    },
  };
}

/** It names no instance, so that nothing here can be asked to act on it. */
export function importFinding(finding: ExportedFinding, times: { importedMs: number; asOfMs: number }): KeptFinding {
  const { id, status, confidence, causeId, agent, summary, fix, endedAt, ring, intervention } = finding;
  return {
    ...{ id, kind: finding.kind as Kind, isNote: finding.note, status, confidence, causeId, agent, summary, fix },
    signature: IMPORTED + finding.signature,
    raisedMs: fromTime(finding.raisedAt),
    endedMs: endedAt === null ? null : fromTime(endedAt),
    evidence: finding.evidence.map(({ callId, caller, callee }) => {
      return { id: callId, traceId: callId.slice(0, callId.indexOf('-')), caller, callee, lost: false };
    }),
    ring:
      ring?.map(({ agent, taskId, callId, waitsBy, waitingSince }) => {
        return { agent, taskId, callId, waitsBy, sinceMs: fromTime(waitingSince), breakable: null };
      }) ?? null,
    intervention: intervention && {
      ...{ by: intervention.by, agent: intervention.agent, callId: intervention.callId, instanceId: '', taskId: null },
      atMs: fromTime(intervention.at),
    },
    clearedBy: null,
    death: null,
    imported: { ...times, ringConversationIds: ring?.map((member) => member.conversationId) ?? [] },
  };
}
