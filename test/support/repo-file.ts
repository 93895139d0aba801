import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { repoRoot } from './processes.js';

export const readRepoFile = (path: string) => readFileSync(join(repoRoot, path), 'utf8');
