/**
 * A session or context id that is never changed would make one conversation of everything. Once a conversation is
 * full, ingest numbers the records that carry its ids, and only traces with the same number join by them.
 */

import { Attr } from '#sdk/wire/telemetry';
import type { Trace } from './observations.js';
import { asNumber, asText } from './records.js';

export const LASTING_IDS = {
  session: { id: Attr.sessionId, number: 'a2ascope.session.instalment' },
  context: { id: Attr.contextId, number: 'a2ascope.context.instalment' },
};
export type LastingKind = keyof typeof LASTING_IDS;

/** Gives the key by which a trace joins on an id. A trace under way at the change moves whole to the later instalment. */
export function instalmentKeys({ observations }: Trace): (kind: LastingKind, id: string) => string {
  const numbers = new Map<string, number>();
  for (const { attributes } of observations) {
    if (attributes[LASTING_IDS.session.number] === undefined && attributes[LASTING_IDS.context.number] === undefined)
      continue;
    for (const kind of ['session', 'context'] as const) {
      const number = asNumber(attributes[LASTING_IDS[kind].number]);
      if (number === undefined) continue;
      const key = `${kind}:${asText(attributes[LASTING_IDS[kind].id])}`;
      numbers.set(key, Math.max(number, numbers.get(key) ?? 1));
    }
  }
  return (kind, id) => {
    const number = numbers.get(`${kind}:${id}`);
    return number === undefined ? `${kind}:${id}` : `${kind}#${number}:${id}`;
  };
}

/** Undefined for a join key of another kind. */
export function readInstalmentKey(key: string): { plainKey: string; number: number } | undefined {
  const [, kind, number = 1, id] = /^(session|context)(?:#(\d+))?:(.*)/s.exec(key) ?? [];
  return kind ? { plainKey: `${kind}:${id}`, number: Number(number) } : undefined;
}
