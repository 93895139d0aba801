import type { Conversation, Part } from '../../api/schemas/conversations.js';
import { withoutQuotes } from '../../findings/wording.js';
import { asLabel, LEFT_OUT, plainUrl } from './labels.js';

const URL_WITH_QUERY = /https?:\/\/[^\s?]+\?\S*[^\s.,;:)]/g;

export function findingWithoutContent<Told extends { summary: string; fix: string }>(finding: Told): Told {
  const hide = (text: string): string => withoutQuotes(text).replace(URL_WITH_QUERY, plainUrl);
  return { ...finding, summary: hide(finding.summary), fix: hide(finding.fix) };
}

/** As far as a diagram or a report shows it. */
export function conversationWithoutContent(conversation: Conversation): Conversation {
  const { roots, calls, steps, findings } = conversation;
  return {
    ...conversation,
    title: '',
    roots: roots.map((root) => ({ ...root, name: asLabel(root.name) })),
    calls: calls.map(({ error, exception, notes, ...call }) => ({
      ...call,
      error: error && { ...error, type: asLabel(error.type), message: LEFT_OUT },
      exception: exception && { type: exception.type, message: LEFT_OUT, stack: '' },
      notes: notes.map(findingWithoutContent),
    })),
    steps: steps.map((step) => ({ ...step, name: null, parts: step.parts.map(hide) })),
    findings: findings.map(findingWithoutContent),
  };
}

function hide(part: Part): Part {
  if (part.kind === 'file') return { kind: 'file', mediaType: part.mediaType, sizeBytes: part.sizeBytes };
  return { kind: 'text', text: '', omitted: 'hidden' };
}
