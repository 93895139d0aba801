import { open } from 'node:fs/promises';
import type { ImportReport } from '../api/schemas/sharing.js';
import { type Client, ClientError } from '../client/client.js';
import { describeImport } from '../format/imports.js';
import { formatBytes } from '../format/quantities.js';
import { ProgressLine } from '../terminal/progress-line.js';
import { Screen } from '../terminal/screen.js';
import { bold, dim, red } from '../terminal/text.js';
import type { Invocation } from './add-command.js';

const LISTED_CONVERSATIONS = 5;
/** A smaller file is done before anyone wonders. */
const PROGRESS_FROM_BYTES = 2_000_000;

const READ_FAILURES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'this is a folder. Name the files in it',
  EACCES: 'it may not be read',
};

type Outcome = { file: string } & (ImportReport | { error: string });

/** One file's failure does not stop the others, and makes the exit code 1. */
export async function importCommand({ client, args, options }: Invocation<object>): Promise<void> {
  const [out, errors] = [new Screen(), new Screen(process.stderr)];
  const items: Outcome[] = [];
  for (const file of args) {
    const outcome = await importOne(client, file, errors);
    items.push(outcome);
    const problems = 'error' in outcome ? [outcome.error] : outcome.problems;
    for (const problem of problems) errors.paragraph([red('a2ascope: '), `${file}: ${problem}`]);
    if (problems.length > 0) process.exitCode = 1;
    if ('error' in outcome || options.json) continue;
    out.paragraph([bold(file), ': ', describeImport(outcome)]);
    for (const id of outcome.conversationIds.slice(0, LISTED_CONVERSATIONS)) {
      out.paragraph(`${client.endpoint}/conversations/${id}`, '  ');
    }
    if (outcome.conversationIds.length > LISTED_CONVERSATIONS) out.line(dim('  "a2ascope ls" lists the rest'));
  }
  if (options.json) out.json({ items });
}

async function importOne(client: Client, file: string, errors: Screen): Promise<Outcome> {
  const progress = new Progress(file, errors);
  let readFailure: NodeJS.ErrnoException | undefined;
  async function* read(): AsyncGenerator<Uint8Array> {
    try {
      const handle = file === '-' ? undefined : await open(file);
      progress.totalBytes = (await handle?.stat())?.size;
      for await (const bytes of handle?.createReadStream() ?? process.stdin) {
        yield bytes;
        progress.add(bytes.length);
      }
    } catch (error) {
      readFailure = error as NodeJS.ErrnoException;
      throw error;
    }
  }
  try {
    const response = await client.request('/api/v1/imports', {
      ...{
        method: 'POST',
        body: read() as unknown as BodyInit,
        duplex: 'half',
        headers: { 'content-type': 'application/octet-stream' },
      },
      // It takes as long as it takes. And to follow a redirect, fetch would keep a copy of the whole file.
      ...{ signal: null, redirect: 'error', window: null },
    });
    return { file, ...(await client.json<ImportReport>(response)) };
  } catch (error) {
    if (readFailure) return { file, error: READ_FAILURES[readFailure.code ?? ''] ?? readFailure.message };
    if (error instanceof ClientError && error.status === 400) return { file, error: error.message };
    throw error;
  } finally {
    progress.end();
  }
}

/** The collector reads no faster than it stores, so what has been sent is what has been done. */
class Progress {
  totalBytes: number | undefined;
  readonly #file: string;
  readonly #line: ProgressLine;
  #bytes = 0;

  constructor(file: string, screen: Screen) {
    this.#file = file;
    this.#line = new ProgressLine(screen);
  }

  add(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes < PROGRESS_FROM_BYTES) return;
    const { totalBytes } = this;
    const done = totalBytes
      ? `${Math.floor((100 * this.#bytes) / totalBytes)}% of ${formatBytes(totalBytes)}`
      : formatBytes(this.#bytes);
    this.#line.show(`Importing ${done}: ${this.#file}`, this.#bytes === totalBytes);
  }

  end(): void {
    this.#line.clear();
  }
}
