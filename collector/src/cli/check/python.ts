import { delimiter } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The Python SDK has no dependencies, so the copy in this package serves any interpreter. */
const PRELOAD = fileURLToPath(new URL('../../../../sdk/python/src/a2ascope/preload', import.meta.url));

/** Instruments every Python below a command, as `a2ascope-run` does. */
export function pythonEnvironment({ PYTHONPATH }: NodeJS.ProcessEnv): Record<string, string> {
  return { PYTHONPATH: [PRELOAD, PYTHONPATH].filter(Boolean).join(delimiter) };
}
