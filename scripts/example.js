// Usage: node scripts/example.js NAME [FLAG…]    Runs a Python example, in an environment that is made on first use.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './commands.js';
import { pythonEnvironment } from './python-environments.js';

const folder = join(root, 'examples');
const requirementsOf = (name) => join(folder, name, 'requirements.txt');
const names = readdirSync(folder).filter((name) => existsSync(requirementsOf(name)));

async function main([name, ...flags]) {
  if (!names.includes(name)) throw new Error(`Name an example: ${names.join(', ')}.`);
  const { python } = await pythonEnvironment(requirementsOf(name));
  const runner = spawn(python, [join(folder, 'run.py'), name, ...flags], { stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => runner.kill(signal));
  const [code] = await once(runner, 'exit');
  process.exitCode = code ?? 1;
}

await main(process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
