import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { repoRoot } from '../support/processes.js';
import { runSubject } from '../support/vector-subjects.js';

const folder = join(repoRoot, 'test/fixtures/vectors');

function expand(_key: string, value) {
  if (value?.$join) return value.$join.join('');
  if (!value?.$repeat) return value;
  const [piece, count] = value.$repeat;
  return typeof piece === 'string' ? piece.repeat(count) : Array(count).fill(piece).flat();
}

describe.each(readdirSync(folder).flatMap((file) => /^(.*)\.json$/.exec(file)?.[1] ?? []))('%s', (subject) => {
  for (const { note, given, equals, includes } of JSON.parse(
    readFileSync(join(folder, `${subject}.json`), 'utf8'),
    expand,
  ).cases) {
    it(note ?? JSON.stringify(given).slice(0, 100), () => {
      if (includes) expect(runSubject(subject, given)).toMatchObject(includes);
      else expect(runSubject(subject, given)).toEqual(equals);
    });
  }
});
