/** Starts a scenario's agents and users as Node processes, which run its functions themselves. */
import { join } from 'node:path';
import { PRELOAD } from '../../agents/index.js';
import { launch } from '../../support/processes.js';
import type { Cast, Part } from './cast.js';

function start(file: string, { observed, env, params, script }: Part, more = {}) {
  return launch(process.execPath, [...(observed ? PRELOAD : []), join(import.meta.dirname, file)], {
    env: { STAGE_PARAMS: JSON.stringify(params), STAGE_SCRIPT: JSON.stringify(script), ...more, ...env },
  });
}

export const node: Cast = {
  async agent(part, { binding }) {
    const running = start('agent.mjs', part, { STAGE_BINDING: binding });
    let changes = 0;
    return {
      running,
      listening: running.waitFor(/listening at (\S+)\.\n/).then(([, url]) => url),
      async set(params) {
        running.child.stdin.write(`${JSON.stringify({ id: ++changes, params })}\n`);
        await running.waitFor(new RegExp(`set ${changes}\\.`));
      },
    };
  },

  async user(part) {
    const running = start('user.mjs', part);
    return { running, outcome: running.waitFor(/^outcome (.*)\n/m).then(([, printed]) => JSON.parse(printed)) };
  },
};
