/** https://sqlite.org/rescode.html */
const FAULT_CODES = /^SQLITE_(BUSY|LOCKED|FULL|IOERR|NOMEM|READONLY|CANTOPEN|PROTOCOL|PERM|CORRUPT|NOTADB)/;

/** Tells trouble of the store, after which the same work may succeed, from trouble with the work itself. */
export function isStoreFault(error: unknown): boolean {
  return FAULT_CODES.test(codeOf(error)) || codeOf(error).startsWith('CLICKHOUSE_');
}

/** A fault that waiting will not mend, such as a wrong password. At the start, it is a reason to give up. */
export function isWrongSetUp(error: unknown): boolean {
  return codeOf(error) === 'CLICKHOUSE_SET_UP';
}

export function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | undefined)?.code ?? '');
}

/** For the person who has to mend it. */
export function explainFault(error: unknown): string {
  const code = codeOf(error);
  const { message } = error as Error;
  if (/^SQLITE_(BUSY|LOCKED)/.test(code)) return 'another program has locked the database';
  if (code === 'SQLITE_FULL') return 'the disk is full';
  if (code.startsWith('SQLITE_IOERR')) return `the disk is full, over a quota or failing (${code})`;
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return `the database is damaged (${message}). Restore a backup`;
  return message;
}
