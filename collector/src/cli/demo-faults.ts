/** The faults that a visitor to the demo can set off. Their agents are started when they are first needed. */

import { setTimeout as sleep } from 'node:timers/promises';
import type { Kind } from '../findings/finding.js';
import type { Member, Program } from './demo-process.js';

/** Long enough to look at an agent that is down. */
const RESTART_AFTER_MS = 25_000;
const MAX_DEPTH = 7;

export interface Fault {
  /** The kind of finding that it leads to, which is how the dashboard finds its diagnosis. */
  id: Kind;
  title: string;
  description: string;
  /** Resolves once the fault is under way, or is due to follow a run of it that has not ended. */
  trigger(): Promise<void>;
}

export interface Fleet {
  endpoint: string;
  stopped: AbortSignal;
  /** The wrapper that runs a program under `a2ascope run` with these flags. */
  run(...flags: string[]): string[];
  /** Starts a program as soon as the peers that it names have their ports. */
  start(program: Program, peers?: Record<string, Promise<string>>): Promise<Member>;
}

/** `over` resolves once the fault can be set off again. */
type Play = () => Promise<{ over: Promise<unknown> }>;

export function stageFaults(fleet: Fleet): Fault[] {
  // The preload saves the process that `run` would add. An empty name leaves the naming to the cards.
  const observed = (script: string, env: Record<string, string> = {}): Program => ({
    script: `faults/${script}.js`,
    wrapper: ['--import', import.meta.resolve('#sdk/register')],
    env: { A2ASCOPE_ENDPOINT: fleet.endpoint, A2ASCOPE_NAME: '', ...env },
  });

  const breakable = (name: string) => observed(name, { A2ASCOPE_NAME: name, A2ASCOPE_BREAK_DEADLOCKS: '1' });
  const billing = onDemand(() => fleet.start(breakable('billing')));
  const booking = onDemand(() => fleet.start(breakable('booking'), { BILLING_URL: billing() }));
  const concierge = onDemand(() => fleet.start(observed('concierge', { A2ASCOPE_MAX_DEPTH: String(MAX_DEPTH) })));
  // This one is under `run`, which reports its death at once.
  const ticketing = onDemand((PORT) => {
    const wrapper = fleet.run('--name', 'ticketing');
    return fleet.start({ script: 'faults/ticketing.js', wrapper, env: { PORT }, expectedEnding: 'SIGKILL' });
  });

  const ask = (story: string, variable: string, agent: () => Promise<string>) => async () => {
    const program = { ...observed('set-off', { A2ASCOPE_NAME: 'user' }), args: [story], expectedEnding: 'exit code 0' };
    return { over: (await fleet.start(program, { [variable]: agent() })).ended };
  };
  const askConcierge = (story: string) => ask(story, 'CONCIERGE_URL', concierge);

  async function crash() {
    const { over } = await ask('crash', 'TICKETING_URL', ticketing)();
    const comeBack = async () => {
      await over;
      await sleep(RESTART_AFTER_MS, undefined, { signal: fleet.stopped });
      await (await ask('recovery', 'TICKETING_URL', ticketing)()).over;
    };
    return { over: comeBack() };
  }

  const fault = (id: Kind, title: string, description: string, play: Play): Fault => ({
    ...{ id, title, description },
    trigger: oneAtATime(play),
  });
  return [
    fault(
      'deadlock',
      'Deadlock',
      'booking and billing each hold their only worker, and call each other.',
      ask('deadlock', 'BOOKING_URL', booking),
    ),
    fault('delegation-loop', 'Loop', 'support and claims pass a refund back and forth.', askConcierge('loop')),
    fault('agent-down', 'Crash', 'ticketing is killed in mid-task, and later restarted.', crash),
    fault(
      'card-unreachable-url',
      'Bad card address',
      'The card of hotels names a port where nothing listens.',
      askConcierge('card'),
    ),
    fault('auth-failure', 'HTTP 401', 'concierge calls loyalty without a token.', askConcierge('401')),
    fault('rate-limited', 'HTTP 429', 'fares is over its limit, and turns concierge away.', askConcierge('429')),
    fault(
      'context-overflow',
      'Context overflow',
      'translator is sent more than its model can take.',
      askConcierge('overflow'),
    ),
  ];
}

/** Gives an agent's URL, starting it if it is not running. It comes back on the port that it had. */
function onDemand(start: (port: string) => Promise<Member>): () => Promise<string> {
  let url: Promise<string> | undefined;
  let port = '0';
  async function bringUp() {
    try {
      const member = await start(port);
      const address = await member.url();
      port = new URL(address).port;
      void member.ended.then(() => {
        url = undefined;
      });
      return address;
    } catch (error) {
      url = undefined;
      port = '0';
      throw error;
    }
  }
  return () => (url ??= bringUp());
}

/** A trigger during a run is neither lost nor multiplied: it gives one more run, after this one. */
function oneAtATime(play: Play): () => Promise<void> {
  let running = false;
  let isDueAgain = false;
  function finish() {
    running = false;
    // Only the demo's own stop, or a program that has already printed why it ended, makes this fail.
    if (isDueAgain) trigger().catch(() => {});
  }
  async function trigger() {
    isDueAgain = running;
    if (running) return;
    running = true;
    const started = play();
    started.then(({ over }) => over).then(finish, finish);
    await started;
  }
  return trigger;
}
