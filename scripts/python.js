// Usage: node scripts/python.js [STEP…]         Runs the steps named, or else lint, typecheck and test.
//        node scripts/python.js test -- ARG…    Passes the arguments to pytest.
//        node scripts/python.js env FILE.txt    Makes the environment for a requirements file, and prints its folder.
//        node scripts/python.js lock FILE.in    Pins all that the file needs, into FILE.txt.

import { join, resolve } from 'node:path';
import { root, run } from './commands.js';
import { hasPython, lockRequirements, pythonEnvironment, REQUIREMENTS } from './python-environments.js';

const inSdk = { cwd: join(root, 'sdk/python') };

const STEPS = {
  lint({ bin }) {
    run(bin('ruff'), ['check', '--quiet']);
    run(bin('ruff'), ['format', '--check', '--quiet']);
  },
  format({ bin }) {
    run(bin('ruff'), ['format', '--quiet']);
    run(bin('ruff'), ['check', '--quiet', '--fix']);
  },
  typecheck({ bin }) {
    run(bin('mypy'), [], inSdk);
  },
  async test({ bin }, args) {
    const { python } = await pythonEnvironment(REQUIREMENTS[0.3]);
    run(bin('pytest'), ['--quiet', ...args], { ...inSdk, env: { ...process.env, A2ASCOPE_TEST_PYTHON_V03: python } });
  },
};

async function main(words, args) {
  const [first, file] = words;
  if (first === 'env' && file) return console.log((await pythonEnvironment(resolve(file))).folder);
  if (first === 'lock' && file?.endsWith('.in')) return lockRequirements(resolve(file));
  if (!words.every((word) => Object.hasOwn(STEPS, word))) {
    throw new Error(
      `The steps are ${Object.keys(STEPS).join(', ')}. There are also "env FILE.txt" and "lock FILE.in".`,
    );
  }
  if (!hasPython()) return;
  const environment = await pythonEnvironment(REQUIREMENTS[1]);
  for (const step of first ? words : ['lint', 'typecheck', 'test']) await STEPS[step](environment, args);
}

const given = process.argv.slice(2);
const split = given.includes('--') ? given.indexOf('--') : given.length;
await main(given.slice(0, split), given.slice(split + 1)).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
