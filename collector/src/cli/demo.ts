/** The demo's fleet: the programs in examples/, each in its own process, with the agents under `a2ascope run`. */

import { fileURLToPath } from 'node:url';
import { type Fault, type Fleet, stageFaults } from './demo-faults.js';
import { Interrupted, launch, type Member } from './demo-process.js';

const CLI = fileURLToPath(new URL('../../bin/a2ascope.js', import.meta.url));

/** Resolves once every agent listens and the traffic has been started. */
export async function startFleet(endpoint: string, token = ''): Promise<{ faults: Fault[]; stop(): Promise<void> }> {
  const members = new Set<Member>();
  const stopping = new AbortController();
  const stop = async () => {
    stopping.abort();
    await Promise.all([...members].map((member) => member.stop()));
  };

  const fleet: Fleet = {
    endpoint,
    stopped: stopping.signal,
    run: (...flags) => [CLI, 'run', '--endpoint', endpoint, ...flags, '--', process.execPath],
    async start(program, peers = {}) {
      const urls = await Promise.all(Object.entries(peers).map(async ([name, url]) => [name, await url]));
      if (stopping.signal.aborted) throw new Interrupted();
      const member = launch({
        ...program,
        env: { A2ASCOPE_TOKEN: token, ...program.env, ...Object.fromEntries(urls) },
      });
      members.add(member);
      void member.ended.then(() => members.delete(member));
      return member;
    },
  };
  const serve = (...args: Parameters<Fleet['start']>) => fleet.start(...args).then((member) => member.url());
  const agent = (name: string, peers?: Record<string, Promise<string>>, ...flags: string[]) =>
    serve({ script: `agents/${name}.js`, wrapper: fleet.run('--name', name, ...flags) }, peers);

  const weather = agent('weather', { FORECAST_URL: serve({ script: 'tools/forecast.js' }) });
  const travel = agent('travel', { WEATHER_URL: weather }, '--capture-route', '/prompt');
  const coordinator = agent('coordinator', {
    RESEARCHER_URL: agent('researcher'),
    WRITER_URL: agent('writer'),
    REVIEWER_URL: agent('reviewer'),
  });
  try {
    const traffic = { script: 'traffic.js', wrapper: fleet.run('--name', 'user') };
    await fleet.start(traffic, { TRAVEL_URL: travel, COORDINATOR_URL: coordinator });
  } catch (error) {
    await stop();
    if (!(error instanceof Interrupted)) throw error;
  }
  return { faults: stageFaults(fleet), stop };
}
