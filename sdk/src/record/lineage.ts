/** What a call inherits from those that led to it, and passes on in `tracestate`. */

export interface Lineage {
  /** How many sends lie on the way here. */
  depth: number;
  /** The entries of other vendors. */
  others: string[];
}

export const NO_LINEAGE: Lineage = { depth: 0, others: [] };

// https://www.w3.org/TR/trace-context/#tracestate-header-field-values
const MAX_ENTRIES = 32;
const ENTRY = /^[!-<>-~]{1,256}=[ -~]{1,256}$/;
const OWN_KEY = 'a2ascope=';
const DEPTH = /^a2ascope=d:(\d{1,9})(?:;|$)/;

export function parseTracestate(header: unknown): Lineage {
  if (!header) return NO_LINEAGE;
  const entries = String(header)
    .split(',')
    .map((entry) => entry.trim())
    .filter((entry) => ENTRY.test(entry));
  const own = entries.find((entry) => entry.startsWith(OWN_KEY));
  return {
    depth: Number(DEPTH.exec(own ?? '')?.[1] ?? 0),
    others: entries.filter((entry) => !entry.startsWith(OWN_KEY)).slice(0, MAX_ENTRIES),
  };
}

/** Empty when there is nothing to pass on. */
export function formatTracestate({ depth, others }: Lineage): string {
  return (depth > 0 ? [`${OWN_KEY}d:${depth}`, ...others] : others).slice(0, MAX_ENTRIES).join(',');
}
