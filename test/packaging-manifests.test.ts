import { readdirSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { repoRoot } from './support/processes.js';
import { readRepoFile } from './support/repo-file.js';

const root = JSON.parse(readRepoFile('package.json'));
const sdk = JSON.parse(readRepoFile('sdk/package.json'));

/** The packages that a folder's source imports, leaving out its tests. */
function importedBy(folder: string): string[] {
  const specifiers = readdirSync(join(repoRoot, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.[cm]?ts$/.test(file) && !file.endsWith('.test.ts'))
    .flatMap((file) => [
      ...readRepoFile(join(folder, file)).matchAll(
        /(?:^(?:import|export|\}).*\bfrom |^import |\b(?:import|require)\()'([^']+)'/gm,
      ),
    ])
    .map(([, specifier = '']) => specifier)
    .filter((specifier) => !/^[.#]/.test(specifier) && !isBuiltin(specifier));
  return [...new Set(specifiers.map((name) => name.split('/', name.startsWith('@') ? 2 : 1).join('/')))].sort();
}

it('the SDK depends on exactly what its source imports', () => {
  expect(Object.keys(sdk.dependencies).sort()).toEqual(importedBy('sdk/src'));
});

it("the SDK's manifest is in step with the root's", () => {
  expect(root.dependencies).toMatchObject(sdk.dependencies);
  for (const key of ['version', 'engines', 'license']) expect(sdk[key]).toEqual(root[key]);
  expect(JSON.stringify(root.exports).replaceAll('./sdk/', './')).toBe(JSON.stringify(sdk.exports));
  expect(readRepoFile('sdk/LICENSE')).toBe(readRepoFile('LICENSE'));
});

it.each(['collector/src', 'examples/src'])('%s imports no development dependency', (folder) => {
  expect(Object.keys(root.dependencies)).toEqual(expect.arrayContaining(importedBy(folder)));
});

it('the lock file matches the manifest, and names no registry', () => {
  const { packages } = JSON.parse(readRepoFile('package-lock.json'));
  expect(packages[''].dependencies).toEqual(root.dependencies);
  expect(packages[''].devDependencies).toEqual(root.devDependencies);
  expect(readRepoFile('package-lock.json')).not.toContain('"resolved"');
});
