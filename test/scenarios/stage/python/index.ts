/** Starts a scenario's agents and users as Python processes. It matches ../node.ts. */
import { join } from 'node:path';
import { pythonEnvironment, REQUIREMENTS } from '../../../../scripts/python-environments.js';
import { launch } from '../../../support/processes.js';
import type { Cast, Part, Version } from '../cast.js';
import { createDirector } from './director.js';
import { createKit } from './kit.js';
import { createRoutes } from './routes.js';

export const environmentOf = (version: Version) => pythonEnvironment(REQUIREMENTS[version === '0.3' ? '0.3' : 1]);

/** As Node's `--import`, so that a scenario's signals reach the agent itself. */
const PRELOAD = ['-c', 'import a2ascope.register, runpy, sys; runpy.run_path(sys.argv[1], run_name="__main__")'];

async function start(file: string, { version, observed, env, params, script }: Part) {
  const { python } = await environmentOf(version);
  const running = launch(python, [...(observed ? PRELOAD : []), join(import.meta.dirname, file)], {
    cwd: import.meta.dirname,
    env,
  });
  const director = createDirector(running);
  const { kit, compile } = createKit(director, version === '0.3', structuredClone(params));
  const functions = Object.fromEntries(Object.entries(script).map(([name, text]) => [name, compile(text)]));
  return { running, director, kit, script: functions };
}

export const python: Cast = {
  async agent(part, { binding, outlivesCancel }) {
    const { running, director, kit, script } = await start('agent.py', part);
    let url: string;
    const turnOf = (details) => ({
      ...{ ...kit, ...details, url },
      // A Python executor has nothing to close: its stream ends when it returns.
      bus: { finished() {} },
      state: (name, text) => director.act('state', { name, text }),
      artifact: (text, options) => director.act('artifact', { text, ...options }),
    });

    director.on('setup', async (details) => {
      url = details.url;
      const card = kit.dialect.card(part.name, [[binding, `${url}/${binding === 'JSONRPC' ? 'rpc' : 'rest'}`]]);
      const { judge, ...routing } = createRoutes();
      await script.routes?.({ ...kit, ...routing, url, card });
      director.on('request', judge);
      return { card, outlivesCancel, hasRoutes: 'routes' in script, hasPushSender: 'pushSender' in script };
    });
    director.on('execute', async (details) => {
      const turn = turnOf(details);
      const answer = await script.execute(turn);
      if (typeof answer !== 'string') return;
      turn.artifact(answer);
      turn.state('completed');
    });
    director.on('cancel', (details) => (script.cancel ?? ((turn) => turn.state('canceled')))(turnOf(details)));
    director.on('push', () => script.pushSender(kit).send());

    return {
      running,
      listening: running.waitFor(/^stage {"listening"/m).then(() => url),
      set: async (params) => void Object.assign(kit.params, params),
    };
  },

  async user(part) {
    const { running, director, kit, script } = await start('user.py', part);
    const outcome = new Promise((resolve) => {
      director.on('run', async () => {
        resolve(
          await script.run(kit).then(
            (value) => ({ value }),
            (error) => ({ error: String(error) }),
          ),
        );
        // What the script left running goes on, as it would in Node.
        await kit.never();
      });
    });
    return { running, outcome };
  },
};
