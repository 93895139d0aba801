// A script that calls agents, prints what its function returned or threw, and ends.
import { kit, script } from './kit.mjs';

const outcome = await script.run(kit).then(
  (value) => ({ value }),
  (error) => ({ error: String(error) }),
);
process.stdout.write(`outcome ${JSON.stringify(outcome)}\n`, () =>
  process.env.STAGE_STAYS ? process.stdin.resume() : process.exit(),
);
