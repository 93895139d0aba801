/** The demo's fleet: the programs in examples/, each in its own process, with the agents under `a2ascope run`. */

import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const CLI = fileURLToPath(new URL('../../bin/a2ascope.js', import.meta.url));
const EXAMPLES = new URL('../../../examples/dist/', import.meta.url);
const LIFELINE = new URL('./demo-lifeline.js', import.meta.url).href;
const KEPT_OUTPUT_CHARS = 4000;
const START_TIMEOUT_MS = 120_000;
/** Longer than the two seconds that the SDK may take to flush. */
const STOP_TIMEOUT_MS = 5000;

/** Ctrl-C reaches the whole process group, and may end a member before `stop` is called. */
const ASKED_ENDINGS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'exit code 130', 'exit code 143'];

class Interrupted extends Error {}

interface Member {
  /** Rejects if the process ends before it listens. */
  url(): Promise<string>;
  stop(): Promise<void>;
}

/** Resolves once every agent listens and the traffic has been started. */
export async function startFleet(endpoint: string): Promise<{ stop(): Promise<void> }> {
  const members: Member[] = [];
  let stopped = false;
  const stop = async () => {
    stopped = true;
    await Promise.all(members.map((member) => member.stop()));
  };

  /** Each process starts as soon as the peers that it names have their ports. */
  async function start(script: string, wrapper: string[], peers: Record<string, Promise<string>> = {}) {
    const urls = await Promise.all(Object.entries(peers).map(async ([name, url]) => [name, await url]));
    if (stopped) throw new Interrupted();
    const member = launch(script, wrapper, Object.fromEntries(urls));
    members.push(member);
    return member;
  }
  const serve = (...args: Parameters<typeof start>) => start(...args).then((member) => member.url());
  const run = (...flags: string[]) => [CLI, 'run', '--endpoint', endpoint, ...flags, '--', process.execPath];
  const agent = (name: string, peers?: Record<string, Promise<string>>, ...flags: string[]) =>
    serve(`agents/${name}.js`, run('--name', name, ...flags), peers);

  const weather = agent('weather', { FORECAST_URL: serve('tools/forecast.js', []) });
  const travel = agent('travel', { WEATHER_URL: weather }, '--capture-route', '/prompt');
  const coordinator = agent('coordinator', {
    RESEARCHER_URL: agent('researcher'),
    WRITER_URL: agent('writer'),
    REVIEWER_URL: agent('reviewer'),
  });
  try {
    await start('traffic.js', [], { TRAVEL_URL: travel, COORDINATOR_URL: coordinator });
  } catch (error) {
    await stop();
    if (!(error instanceof Interrupted)) throw error;
  }
  return { stop };
}

function launch(script: string, wrapper: string[], peers: Record<string, string>): Member {
  const args = [...wrapper, '--import', LIFELINE, fileURLToPath(new URL(script, EXAMPLES))];
  const env = { ...process.env, HOST: '127.0.0.1', PORT: '0', PUBLIC_URL: '', ...peers };
  const child = spawn(process.execPath, args, { env });
  let stopping = false;

  // The agents fail on purpose and log it, so their output is shown only if one of them dies.
  let output = '';
  const listening = new Promise<string>((resolve) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        output += text;
        const url = /^Listening on (\S+)\r?\n/m.exec(output)?.[1];
        if (url) resolve(url);
        output = output.slice(-KEPT_OUTPUT_CHARS);
      });
    }
  });
  child.stdin.on('error', () => {});
  child.on('error', (error) => {
    output += error.message;
  });

  const closed = new Promise<string>((resolve) => {
    child.once('close', (code, signal) => {
      const how = signal ?? `exit code ${code}`;
      if (!stopping && !ASKED_ENDINGS.includes(how)) console.error(`The demo's ${script} ended (${how}):\n${output}`);
      resolve(how);
    });
  });

  return {
    url: () =>
      new Promise((resolve, reject) => {
        const fail = (why: string) => reject(new Error(`The demo's ${script} did not start (${why})`));
        setTimeout(fail, START_TIMEOUT_MS, 'timed out').unref();
        closed.then((how) => (ASKED_ENDINGS.includes(how) ? reject(new Interrupted()) : fail(how)));
        listening.then(resolve);
      }),
    async stop() {
      stopping = true;
      child.kill('SIGTERM');
      const timer = setTimeout(() => {
        child.kill('SIGKILL');
        for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
      }, STOP_TIMEOUT_MS);
      await closed;
      clearTimeout(timer);
    },
  };
}
