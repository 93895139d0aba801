import { describe } from 'vitest';
import { canRunClickHouse, sharedClickHouse } from './clickhouse-engine.js';
import { chooseEngine } from './engine.js';

/** Runs test files of the pipeline on ClickHouse. Each is named from test/, without its ending. */
export function runOnClickHouse(files: string[], kind?: string): void {
  describe.runIf(canRunClickHouse(kind))(`on ClickHouse${kind ? ` (${kind})` : ''}`, () => {
    chooseEngine(sharedClickHouse(kind).newStorage);
    for (const file of files)
      describe(file, () => import(/* @vite-ignore */ `${import.meta.dirname}/../${file}.test.ts`));
  });
}
