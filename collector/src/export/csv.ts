/** Lists as RFC 4180 CSV. Columns may be added at the end, and none is moved or renamed. */

import type { Agent } from '../api/schemas/agents.js';
import type { ConversationSummary } from '../api/schemas/conversations.js';
import type { FindingGroup } from '../api/schemas/findings.js';
import type { Usage } from '../api/schemas/usage.js';
import { inertLine } from '../format/inert.js';
import { findingWithoutContent } from './without-content/conversation.js';

type Cell = string | number | boolean | null;
export type Columns<Row> = Record<string, (row: Row) => Cell>;

const USAGE: Columns<{ usage: Usage }> = {
  input_tokens: ({ usage }) => usage.inputTokens,
  output_tokens: ({ usage }) => usage.outputTokens,
  cost_usd: ({ usage }) => usage.costUsd,
};

export const CONVERSATION_COLUMNS: Columns<ConversationSummary> = {
  id: (row) => row.id,
  started_at: (row) => row.startedAt,
  status: (row) => row.status,
  title: (row) => row.title,
  agents: (row) => row.agents.join(' | '),
  calls: (row) => row.callCount,
  errors: (row) => row.errorCount,
  duration_ms: (row) => row.durationMs,
  findings: (row) => row.findingKinds.join(' | '),
  ...USAGE,
};

export const FINDING_COLUMNS: Columns<FindingGroup> = {
  id: (row) => row.id,
  kind: (row) => row.kind,
  status: (row) => row.status,
  confidence: (row) => row.confidence,
  agent: (row) => row.agent,
  summary: (row) => row.summary,
  fix: (row) => row.fix,
  count: (row) => row.count,
  first_at: (row) => row.firstAt,
  last_at: (row) => row.lastAt,
  cause_id: (row) => row.causeId,
  conversation_id: (row) => row.evidence[0]?.conversationId ?? null,
  muted: (row) => row.muted,
  imported: (row) => row.imported,
};

export const AGENT_COLUMNS: Columns<Agent> = {
  name: (row) => row.name,
  health: (row) => row.health,
  health_reason: (row) => row.healthReason,
  last_seen_at: (row) => row.lastSeenAt,
  open_findings: (row) => row.openFindings,
  calls_served: (row) => row.served.calls,
  errors: (row) => row.served.errors,
  p50_ms: (row) => row.served.p50Ms,
  p95_ms: (row) => row.served.p95Ms,
  p99_ms: (row) => row.served.p99Ms,
  calls_made: (row) => row.made.calls,
  ...USAGE,
};

/** The columns that hold what was said, and what stands in them when content is left out. */
export const CONVERSATIONS_WITHOUT_CONTENT: Columns<ConversationSummary> = { title: () => null };
export const FINDINGS_WITHOUT_CONTENT: Columns<FindingGroup> = {
  summary: (row) => findingWithoutContent(row).summary,
  fix: (row) => findingWithoutContent(row).fix,
};
export const AGENTS_WITHOUT_CONTENT: Columns<Agent> = {
  health_reason: (row) => findingWithoutContent({ summary: row.healthReason, fix: '' }).summary,
};

/** Where a semicolon is the separator, a spreadsheet begins a cell at each one, inside quotes or not. */
const FORMULA_START = /(?<=^|;)(?=[\s"\p{Cf}]*[=+\-@＝＋－＠])/gu;

export function csvLine(cells: Cell[]): string {
  const written = cells.map((cell) => {
    if (typeof cell !== 'string') return cell ?? '';
    const text = inertLine(cell).replace(FORMULA_START, "'");
    return /[",;]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  });
  return `${written.join()}\r\n`;
}
