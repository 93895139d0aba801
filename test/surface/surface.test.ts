// CONTRIBUTING.md says what is public. `npm run pin` adds what is new to pins/, and refuses if anything is broken.
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { hasPython } from '../../scripts/python-environments.js';
import { commandFacts, configurationFacts, mcpFacts } from './command-line.js';
import { findBreaks } from './facts.js';
import { fileFacts } from './files.js';
import { nodeFacts, pythonFacts, telemetryFacts } from './sdks.js';
import { alertingFacts, apiFacts } from './served.js';

const AREAS = {
  node: nodeFacts,
  ...(hasPython() && { python: pythonFacts }),
  telemetry: telemetryFacts,
  commands: commandFacts,
  configuration: configurationFacts,
  mcp: mcpFacts,
  api: apiFacts,
  'metrics-and-webhook': alertingFacts,
  files: fileFacts,
};

test.each(Object.entries(AREAS))('%s: all that was pinned still holds', { timeout: 180_000 }, async (area, read) => {
  const file = new URL(`pins/${area}.txt`, import.meta.url);
  const pinned = readFileSync(file, 'utf8').match(/.+/g) ?? [];
  const current = await read();
  expect(findBreaks(pinned, current)).toEqual([]);
  if (import.meta.env.MODE === 'pin') writeFileSync(file, `${[...new Set(current)].sort().join('\n')}\n`);
  else expect(pinned).not.toEqual([]);
});
