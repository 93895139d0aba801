import type { Finding } from '../api/schemas/findings.js';

type Linked = Pick<Finding, 'id' | 'causeId' | 'status' | 'confidence' | 'muted' | 'raisedAt'>;

export interface Cause<Item = Finding> {
  finding: Item;
  /** Direct and indirect, earliest first. */
  consequences: Item[];
}

const urgency = ({ muted, status, confidence }: Linked) =>
  (muted ? 4 : 0) + (status === 'open' ? 0 : 2) + (confidence === 'confirmed' ? 0 : 1);

/** Each finding once: as a cause, the most pressing first, or beneath the one where its chain of causes begins. */
export function causesOf<Item extends Linked>(findings: Item[]): Cause<Item>[] {
  const byId = new Map(findings.map((finding) => [finding.id, finding]));
  function originOf(finding: Item): Item {
    const chain = new Set([finding]);
    let origin = finding;
    for (let cause = byId.get(origin.causeId ?? ''); cause; cause = byId.get(origin.causeId ?? '')) {
      if (chain.has(cause)) return finding;
      chain.add(cause);
      origin = cause;
    }
    return origin;
  }

  const causes = new Map<Item, Cause<Item>>();
  for (const finding of findings.toSorted((a, b) => a.raisedAt.localeCompare(b.raisedAt))) {
    const origin = originOf(finding);
    const cause = causes.get(origin) ?? { finding: origin, consequences: [] };
    causes.set(origin, cause);
    if (finding !== origin) cause.consequences.push(finding);
  }
  return [...causes.values()].sort((a, b) => urgency(a.finding) - urgency(b.finding));
}

/** Where the fault showed, if that was in a conversation. */
export function conversationOf({ evidence }: Pick<Finding, 'evidence'>): string | null {
  return evidence.find(({ conversationId }) => conversationId)?.conversationId ?? null;
}
