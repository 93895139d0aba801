// A script that calls agents, and prints what its function returned or threw.
import { kit, script } from './kit.mjs';

const outcome = await script.run(kit).then(
  (value) => ({ value }),
  (error) => ({ error: String(error) }),
);
console.log(`outcome ${JSON.stringify(outcome)}`);
// On a busy machine, a process that exits at once may lose its last spans.
process.stdin.resume();
