import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { hasPython, pythonEnvironment } from '../../scripts/python-environments.js';
import { ownTempDir } from '../sdk/harness.js';
import { launch, repoRoot } from '../support/processes.js';
import { readRepoFile } from '../support/repo-file.js';
import { readManifest } from './manifests.js';

describe.runIf(hasPython())('the official schemas', () => {
  let bin: (program: string) => string;
  beforeAll(async () => {
    ({ bin } = await pythonEnvironment('test/deploy/validators.txt'));
  }, 300_000);

  async function check(program: string, ...args: string[]): Promise<string> {
    const running = launch(bin(program), args);
    await running.exited;
    return running.output();
  }

  /** A copy with one key misspelt, to show that the validator looks. */
  function misspelt(path: string, key: string): string {
    const copy = join(ownTempDir(), 'misspelt.yaml');
    writeFileSync(copy, readRepoFile(path).replace(`${key}:`, `${key}x:`));
    return copy;
  }

  test.each(['1.29', '1.37'])('of Kubernetes %s accept every manifest', async (version) => {
    const files = readdirSync(join(repoRoot, 'deploy/kubernetes'));
    const paths = files.map((file) => `deploy/kubernetes/${file}`);
    const wrong = misspelt('deploy/kubernetes/collector.yaml', 'readinessProbe');
    const said = await check('kubernetes-validate', '--strict', '-k', version, ...paths, wrong);
    // A kind that it does not know is only a warning, so the passes are counted.
    expect(said.match(/^INFO deploy\S+ passed/gm), said).toHaveLength(files.flatMap(readManifest).length);
    expect(said.match(/^ERROR.*/gm)).toEqual([expect.stringContaining('readinessProbex')]);
  });

  test('of Compose accept docker-compose.yml', async () => {
    const validate = (path: string) => check('check-jsonschema', '--builtin-schema', 'vendor.compose-spec', path);
    expect(await validate('docker-compose.yml')).toMatch(/^ok/);
    expect(await validate(misspelt('docker-compose.yml', 'entrypoint'))).toContain('entrypointx');
  });
});
