/** The files that `export` writes. test/sharing/export.test.ts imports the fixtures. */

import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ConversationFile } from '../../collector/src/api/schemas/sharing.js';
import { AGENT_COLUMNS, CONVERSATION_COLUMNS, FINDING_COLUMNS } from '../../collector/src/export/csv.js';
import { repoRoot } from '../support/processes.js';
import { readRepoFile } from '../support/repo-file.js';
import { inputFacts, outputFacts, promise } from './facts.js';

const FIXTURES = 'test/fixtures/exports';

export function fileFacts(): string[] {
  const lists = { conversations: CONVERSATION_COLUMNS, findings: FINDING_COLUMNS, agents: AGENT_COLUMNS };
  // Otherwise a fixture that no longer imports could be mended by editing it.
  const digests = readdirSync(join(repoRoot, FIXTURES)).map((name) => {
    const content = JSON.stringify(JSON.parse(readRepoFile(`${FIXTURES}/${name}`)));
    return promise(`${FIXTURES}/${name}`, createHash('sha256').update(content).digest('hex'));
  });
  return [
    ...digests,
    ...outputFacts('export', ConversationFile),
    ...inputFacts('import', ConversationFile),
    ...Object.entries(lists).flatMap(([list, columns]) =>
      Object.keys(columns).map((name, index) => promise(`${list}.csv`, `column ${index + 1} is ${name}`)),
    ),
  ];
}
