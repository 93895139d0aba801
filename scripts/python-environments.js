// Makes virtual environments from pinned requirements files, and keeps them in .venvs until those files change.

import { execFile, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { root } from './commands.js';

const UV = 'uv==0.13.15';
const HOME = join(root, '.venvs');
const SDK = join(root, 'sdk/python');
const COMMANDS = ['python3', 'python', 'python3.13', 'python3.12', 'python3.11', 'python3.10'];

/** The two lines of a2a-sdk. The one for 1.x has ruff, mypy and pytest as well. */
export const REQUIREMENTS = {
  0.3: 'sdk/python/requirements/a2a-0.3.txt',
  1: 'sdk/python/requirements/a2a-1.txt',
};

let found;

/** The interpreter that `PYTHON` names, or else the first on the PATH that will do. */
function findPython() {
  // Debian ships Python without ensurepip, and then no environment has pip.
  const probe = 'import sys, ensurepip; assert sys.version_info >= (3, 10); print(sys.executable); print(sys.version)';
  for (const command of found ? [] : process.env.PYTHON ? [process.env.PYTHON] : COMMANDS) {
    const { status, stdout } = spawnSync(command, ['-c', probe], { encoding: 'utf8' });
    if (status !== 0) continue;
    const [path, version] = stdout.split(/\r?\n/);
    found = { path, version };
    break;
  }
  return found;
}

const ADVICE =
  'These tests need Python 3.10 or later, with its venv module. On Debian: apt-get install python3 python3-venv. ' +
  'Elsewhere: https://www.python.org/downloads/. PYTHON names one that is not on the PATH.';

/** Whether there is a Python to test with. If not, this says how to get one, and in CI it throws. */
export function hasPython() {
  if (findPython()) return true;
  if (process.env.CI === 'true') throw new Error(ADVICE);
  console.warn(`Skipped. ${ADVICE}`);
  return false;
}

function run(command, args, env = {}) {
  return new Promise((done, fail) => {
    const options = { cwd: root, env: { ...process.env, ...env }, maxBuffer: Number.POSITIVE_INFINITY };
    execFile(command, args, options, (error, stdout) => (error ? fail(error) : done(stdout)));
  });
}

/** Where things are in the environment in this folder. */
export function layout(folder) {
  const binFolder = join(folder, process.platform === 'win32' ? 'Scripts' : 'bin');
  const bin = (program) => join(binFolder, program);
  return { folder, binFolder, bin, python: bin('python') };
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return error.code === 'EPERM';
  }
}

/** Test files run side by side, and two may ask for one environment. */
async function withLock(path, action) {
  for (;;) {
    try {
      writeFileSync(path, String(process.pid), { flag: 'wx' });
      break;
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
      const holder = Number(readIfThere(path));
      if (holder && !isRunning(holder)) rmSync(path, { force: true });
      await sleep(200);
    }
  }
  try {
    await action();
  } finally {
    rmSync(path, { force: true });
  }
}

function readIfThere(path) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return undefined;
  }
}

/** The environment of this name, made again by `make` when its inputs, its interpreter or its place have changed. */
async function cached(name, inputs, make) {
  const base = findPython();
  if (!base) throw new Error(ADVICE);
  const environment = layout(join(HOME, name));
  const stamp = join(environment.folder, 'inputs.sha256');
  const wanted = createHash('sha256')
    .update(JSON.stringify([root, base, inputs]))
    .digest('hex');
  if (readIfThere(stamp) === wanted) return environment;
  mkdirSync(HOME, { recursive: true });
  await withLock(`${environment.folder}.lock`, async () => {
    if (readIfThere(stamp) === wanted) return;
    console.error(`Making the Python environment ${name}`);
    rmSync(environment.folder, { recursive: true, force: true });
    await make(environment, base.path);
    writeFileSync(stamp, wanted);
  });
  return environment;
}

/** A Python with pip and uv and nothing else. */
export function installerEnvironment() {
  return cached('installer', UV, async ({ folder, python }, base) => {
    await run(base, ['-m', 'venv', folder]);
    await run(python, ['-m', 'pip', 'install', '--quiet', UV]);
  });
}

const UV_VARIABLES = {
  'index-url': 'UV_INDEX_URL',
  'extra-index-url': 'UV_EXTRA_INDEX_URL',
  'trusted-host': 'UV_INSECURE_HOST',
  'find-links': 'UV_FIND_LINKS',
  'default-timeout': 'UV_HTTP_TIMEOUT',
  timeout: 'UV_HTTP_TIMEOUT',
  cert: 'SSL_CERT_FILE',
  'client-cert': 'SSL_CLIENT_CERT',
  proxy: 'ALL_PROXY',
};

/** uv reads none of pip's settings, so it is given those in the output of `pip config list`. */
export function uvVariables(pipConfig) {
  const variables = {};
  // Later sections win.
  for (const section of ['global', 'install', ':env:']) {
    for (const [, key, value] of pipConfig.matchAll(new RegExp(`^${section}\\.([\\w-]+)='(.*)'\\r?$`, 'gm'))) {
      const words = value.split(/\\n|\s+/).filter(Boolean);
      // pip passes over a folder of wheels that is not there, and uv stops.
      const links = () => words.filter((link) => link.includes('://') || existsSync(link)).join(',');
      const text = key.endsWith('cert') ? value : key === 'find-links' ? links() : words.join(' ');
      if (key in UV_VARIABLES) variables[UV_VARIABLES[key]] = text;
    }
  }
  return Object.fromEntries(Object.entries(variables).filter(([, value]) => value));
}

let pipConfig;

/** Runs uv on the index that pip would use. uv's own variables win where they are set. */
export async function uv(...args) {
  const installer = await installerEnvironment();
  pipConfig ??= await run(installer.python, ['-m', 'pip', 'config', 'list']);
  return run(installer.bin('uv'), args, { ...uvVariables(pipConfig), UV_PYTHON_DOWNLOADS: 'never', ...process.env });
}

/**
 * An environment with the packages in a requirements file, and this checkout's SDK as an editable install. It is named
 * after the file, or after its folder when the file is requirements.txt.
 */
export function pythonEnvironment(requirements) {
  // uv compiles nothing. Where this is set, as in many images, each process that a test starts would compile all it imports.
  delete process.env.PYTHONDONTWRITEBYTECODE;
  const file = resolve(root, requirements);
  const name = basename(file) === 'requirements.txt' ? basename(dirname(file)) : basename(file, '.txt');
  const inputs = [file, join(SDK, 'pyproject.toml')].map((path) => readFileSync(path, 'utf8'));
  return cached(name, inputs, async ({ folder, python }, base) => {
    await uv('venv', '--quiet', '--python', base, folder);
    await uv('pip', 'install', '--quiet', '--python', python, '--requirement', file, '--editable', SDK);
  });
}

/** Pins all that NAME.in needs into NAME.txt, for every system, from Python 3.10 or what `# Needs Python 3.11` says. */
export function lockRequirements(source) {
  const output = source.replace(/\.in$/, '.txt');
  const oldest = /^# Needs Python (\d+\.\d+)/m.exec(readFileSync(source, 'utf8'))?.[1] ?? '3.10';
  const options = ['--quiet', '--universal', '--no-header', '--no-annotate', '--python-version', oldest];
  return uv('pip', 'compile', ...options, source, '--output-file', output);
}
