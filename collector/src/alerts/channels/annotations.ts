import type { NoticedAlert } from './channel.js';

/** What changes while an alert fires, under the names that Alertmanager's templates expect. */
export function annotationsOf({ title, cause, fix, affected }: NoticedAlert): Record<string, string> {
  const annotations = { summary: title, description: cause, fix, affected: affected.join(', ') };
  return Object.fromEntries(Object.entries(annotations).filter(([, text]) => text !== ''));
}
