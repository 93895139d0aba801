import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { copyStore, type Position } from '../copy/copy.js';
import { plural } from '../format/quantities.js';
import { inWords } from '../model/limits.js';
import { type ClickHouseStore, openClickHouseStore } from '../store/clickhouse/store.js';
import { explainFault, isStoreFault } from '../store/faults.js';
import { FILE_NAME } from '../store/sqlite/database.js';
import { claimFolder } from '../store/sqlite/folder.js';
import { ProgressLine } from '../terminal/progress-line.js';
import { Screen } from '../terminal/screen.js';
import { GONE_MS } from '../threads/shared/peers.js';
import { NO_NEWS, Register } from '../threads/shared/register.js';
import { describeClickHouse, readClickHouse, type StoreSettings } from './clickhouse.js';
import { UsageError } from './configuration.js';

const BAR_WIDTH = 24;
const POLL_MS = 200;
const GO_ON = 'Run the same command to go on';

export async function runCopy(settings: StoreSettings): Promise<void> {
  const clickHouse = readClickHouse(settings);
  if (!clickHouse) throw new UsageError('copy needs --clickhouse, the database to copy into');
  const [folder, where] = [resolve(settings.data), describeClickHouse(clickHouse)];
  if (!existsSync(join(folder, FILE_NAME)))
    throw new UsageError(`There is no store in ${folder}. Name its folder with --data`);

  let isInterrupted = false;
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => {
      isInterrupted = true;
    });
  }
  const progress = new ProgressLine(new Screen(process.stderr));
  const undo: (() => unknown)[] = [];
  try {
    undo.push(claimFolder(folder));
    const target = await openClickHouseStore(clickHouse);
    undo.push(() => target.close());
    const register = new Register('all', { store: async () => target, news: () => NO_NEWS, exchanged() {} });
    undo.push(() => register.leave());
    await register.start();
    await waitUntilAlone(register, progress, () => isInterrupted);

    let shownStage = '';
    for await (const position of copyStore(folder, target, console.error)) {
      const { stage, done, total } = position;
      progress.show(describe(position), total > 1 && (stage !== shownStage || done === total));
      shownStage = stage;
      if (isInterrupted) throw new Error(`it was interrupted. ${GO_ON}`);
      await waitUntilAlone(register, progress, () => isInterrupted);
    }
    progress.clear();
    await report(target, where);
  } catch (error) {
    progress.clear();
    throw new UsageError(`Cannot copy to ${where}: ${explainFault(error)}${isStoreFault(error) ? `. ${GO_ON}` : ''}`);
  } finally {
    for (const step of undo.reverse()) await step();
  }
}

/** A copy that was killed looks like a collector until its note is old. */
async function waitUntilAlone(register: Register, progress: ProgressLine, isInterrupted: () => boolean): Promise<void> {
  for (const untilMs = performance.now() + GONE_MS * 1.5; ; await pause(POLL_MS)) {
    const [, other] = register.peers.list(register.note);
    if (register.lease && !other) return;
    if (isInterrupted()) throw new Error(`it was interrupted. ${GO_ON}`);
    if (performance.now() > untilMs)
      throw new Error(other ? `${other.name} is using the database. Stop it first` : `it does not answer. ${GO_ON}`);
    progress.show(other ? `Waiting for ${other.name} to let go of the database` : 'Waiting for the database');
  }
}

function describe({ stage, done, total }: Position): string {
  if (total <= 1) return `Copying ${stage}`;
  const bar = '#'.repeat(Math.floor((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, '-');
  return `[${bar}] ${Math.floor((100 * done) / total)}% of ${inWords(total)} ${stage}`;
}

async function report(target: ClickHouseStore, where: string): Promise<void> {
  console.log(`The copy is whole: ${where} holds ${plural((await target.getStatus()).spans, 'span')}.`);
  console.log('Start serve with the same ClickHouse settings.');
}
