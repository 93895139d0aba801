// Each way to install the Python SDK, into an environment that has nothing else. These tests need PyPI, for the build.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { hasPython, installerEnvironment, layout, uvVariables } from '../../scripts/python-environments.js';
import { type Collector, startCollector } from '../support/collector.js';
import { snapshotRepository, succeed } from '../support/installs.js';
import { tempDir } from '../support/processes.js';
import { hasProgram } from '../support/programs.js';
import { readRepoFile } from '../support/repo-file.js';

const { version, license } = JSON.parse(readRepoFile('package.json'));

it("the Python SDK's manifest is in step with the root's", () => {
  expect(readRepoFile('sdk/python/pyproject.toml')).toContain(`\nversion = "${version}"\n`);
  expect(readRepoFile('sdk/python/pyproject.toml')).toContain(`\nlicense = "${license}"\n`);
  expect(readRepoFile('sdk/python/LICENSE')).toBe(readRepoFile('LICENSE'));
});

it("uv is given pip's index settings, of which the environment's win", () => {
  const pipConfig = [
    ":env:.index-url='https://second.example/simple'",
    ":env:.find-links='/no/such/folder'",
    "global.index-url='https://first.example/simple'",
    "global.extra-index-url='\\nhttps://a.example\\nhttps://b.example'",
    "install.cert='/my certificates/all.pem'",
    "download.timeout='5'",
  ];
  expect(uvVariables(pipConfig.join('\n'))).toEqual({
    UV_INDEX_URL: 'https://second.example/simple',
    UV_EXTRA_INDEX_URL: 'https://a.example https://b.example',
    SSL_CERT_FILE: '/my certificates/all.pem',
  });
});

const HAND_OFF = `
import importlib.resources, a2ascope
assert importlib.resources.files("a2ascope").joinpath("py.typed").is_file()
with a2ascope.trace_call("peer", "Hello from outside") as call:
    call.reply("Hello")
`;

describe.runIf(hasPython() && hasProgram('git'))('pip installs the Python SDK', { timeout: 300_000 }, () => {
  const scratch = tempDir();
  const at = (...path: string[]) => join(scratch.path, ...path);
  let collector: Collector;
  let python: (...args: string[]) => Promise<string>;

  beforeAll(async () => {
    const installer = await installerEnvironment();
    python = (...args) => succeed(installer.python, args, { cwd: at('clone') });
    snapshotRepository(at('clone'));
    writeFileSync(at('agent.py'), HAND_OFF);
    collector = await startCollector();
  }, 300_000);
  afterAll(async () => {
    await collector?.stop();
    scratch.remove();
  });

  async function buildWheel() {
    await python('-m', 'pip', 'wheel', './sdk/python', '--wheel-dir', at('wheels'));
    expect(readdirSync(at('wheels'))).toEqual([`a2ascope-${version}-py3-none-any.whl`]);
    return at('wheels', readdirSync(at('wheels'))[0]);
  }

  it.each([
    ['clone', () => './sdk/python'],
    ['wheel', buildWheel],
    ['git-url', () => `git+${pathToFileURL(at('clone'))}#subdirectory=sdk/python`],
  ])('from a %s, and it records with no Node and no other package', async (name, source) => {
    const environment = layout(at(`from-${name}`));
    await python('-m', 'venv', '--without-pip', environment.folder);
    await python('-m', 'pip', '--python', environment.python, 'install', await source());
    expect(await python('-m', 'pip', '--python', environment.python, 'list', '--format=freeze')).toBe(
      `a2ascope==${version}\n`,
    );

    const args = ['--name', name, '--endpoint', collector.url, '--', 'python', 'agent.py'];
    await succeed(environment.bin('a2ascope-run'), args, { cwd: scratch.path, env: { PATH: environment.binFolder } });
    const agents = async () => (await collector.get('/conversations')).items.flatMap((found) => found.agents);
    await expect.poll(agents).toContain(name);
  });
});
