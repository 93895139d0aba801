/** One conversation as files, and what reads a file or takes it into a store. */

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect } from 'vitest';
import { importFile } from '../../collector/src/import/import-file.js';
import { readFile } from '../../collector/src/import/read-file.js';
import type { Pipeline } from '../collector/pipeline.js';
import { spansExport } from '../support/otlp-json.js';
import { repoRoot } from '../support/processes.js';
import { wireRecordings } from '../support/recordings.js';
import { artifactUpdate, call, execution, statusUpdate, task } from '../support/telemetry.js';
import { harEntry, harFile } from './files.js';

export const [user, weather] = [{ name: 'user' }, { name: 'weather' }];
const chunks = [task('t', 'submitted'), artifactUpdate('t', '京都 is 😀'), statusUpdate('t', 'failed')];
export const asked = call({
  from: user,
  to: weather,
  at: 0,
  method: 'SendStreamingMessage',
  text: 'Kyōto?',
  chunks,
  taskId: 't',
  state: 'failed',
});
export const spans = [...asked.spans, execution(asked.server, chunks, { thrown: 'no station' })];
export const otlp = spansExport(spans).body;
export const lines = spans.map((one) => JSON.stringify(spansExport([one]).body));
export const fixture = (name: string) => readFileSync(join(repoRoot, 'test/fixtures', name));

/** In small pieces, so that characters and tokens straddle them. */
async function* inPieces(file: string | Buffer, size = 97) {
  const bytes = Buffer.from(file);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

export async function read(file: string | Buffer) {
  const found = { formats: new Set(), spans: [], logs: [], metrics: [], problems: [] };
  for await (const piece of readFile(inPieces(file))) {
    if (piece.kind === 'problem') found.problems.push(piece.message);
    else for (const signal of ['spans', 'logs', 'metrics']) found[signal].push(...piece.batch[signal]);
    if (piece.kind === 'records') found.formats.add(piece.format);
  }
  return found;
}

export async function importInto(pipeline: Pipeline, file: unknown) {
  let isDone = false;
  const text = typeof file === 'string' ? file : JSON.stringify(file);
  const imported = importFile(pipeline.store, pipeline.monitor(), inPieces(text, 65_536)).finally(() => {
    isDone = true;
  });
  for (; !isDone; await setImmediate()) await pipeline.catchUp();
  expect(pipeline.warnings).toEqual([]);
  return imported.then((outcome) => ('report' in outcome ? outcome.report : outcome));
}

export const recordings = wireRecordings();
export const recording = (name: string) => recordings.find((one) => one.name === name);
export const harOf = (name: string) =>
  harFile(recording(name).exchanges.map((one, index) => harEntry(one, 100 * index)));
