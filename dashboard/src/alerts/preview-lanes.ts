import type { Preview } from '../api/types';

type Firing = Preview['firings'][number];

export interface Lane {
  name: string;
  /** `left` and `width` are shares of the previewed time. */
  stretches: { firing: Firing; left: number; width: number }[];
}

export const subjectOf = ({ agent = 'All agents', caller }: Firing['labels']) =>
  caller ? `${caller} → ${agent}` : agent;

/** One lane for each agent or pair, in the order in which they first fired. */
export function layOutFirings({ from, to, firings }: Preview): Lane[] {
  const startMs = Date.parse(from);
  const lengthMs = Math.max(1, Date.parse(to) - startMs);
  const shareAt = (at: string) => Math.min(1, Math.max(0, (Date.parse(at) - startMs) / lengthMs));
  const lanes = new Map<string, Lane>();
  for (const firing of firings) {
    const name = subjectOf(firing.labels);
    const lane = lanes.get(name) ?? { name, stretches: [] };
    const left = shareAt(firing.firedAt);
    lane.stretches.push({ firing, left, width: shareAt(firing.resolvedAt ?? to) - left });
    lanes.set(name, lane);
  }
  return [...lanes.values()];
}
