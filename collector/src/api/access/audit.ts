import type { FastifyRequest } from 'fastify';

/** What a body acts on. Its other fields stay out of the log. */
const SUBJECTS = ['kind', 'agent', 'matchers'];
const MAX_SUBJECT_CHARS = 500;

/** One line. Names in it come from agents, so all but printable ASCII is escaped. */
export function describeAdminRequest(request: FastifyRequest, status: number, who: string, now: Date): string {
  const fields = Object.entries(request.body ?? {}).filter(([name]) => SUBJECTS.includes(name));
  const subject = fields.length > 0 ? ` ${JSON.stringify(Object.fromEntries(fields))}` : '';
  const what = `${request.url}${subject}`.slice(0, MAX_SUBJECT_CHARS);
  return `${now.toISOString()} audit: ${request.method} ${what} answered ${status}, to ${who} at ${request.ip}`.replace(
    /[^ -~]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
