/** One program from examples/, in a process that ends with the demo. */

import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const EXAMPLES = new URL('../../../examples/dist/', import.meta.url);
const LIFELINE = new URL('./demo-lifeline.js', import.meta.url).href;
const KEPT_OUTPUT_CHARS = 4000;
const START_TIMEOUT_MS = 120_000;
/** Longer than the two seconds that the SDK may take to flush. */
const STOP_TIMEOUT_MS = 5000;

/** Ctrl-C reaches the whole process group, and may end a member before `stop` is called. */
const ASKED_ENDINGS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'exit code 130', 'exit code 143'];

/** The demo was stopped while something was starting. */
export class Interrupted extends Error {}

export interface Program {
  script: string;
  args?: string[];
  /** Node's arguments ahead of the script. */
  wrapper?: string[];
  env?: Record<string, string>;
  /** An end that is part of the show, such as `SIGKILL` or `exit code 0`. */
  expectedEnding?: string;
}

export interface Member {
  /** Rejects if the process ends before it listens. */
  url(): Promise<string>;
  /** Resolves with how it ended. */
  ended: Promise<string>;
  stop(): Promise<void>;
}

export function launch({ script, args = [], wrapper = [], env: variables, expectedEnding }: Program): Member {
  const command = [...wrapper, '--import', LIFELINE, fileURLToPath(new URL(script, EXAMPLES)), ...args];
  const env = { ...process.env, HOST: '127.0.0.1', PORT: '0', PUBLIC_URL: '', ...variables };
  const child = spawn(process.execPath, command, { env });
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
      const isExpected = stopping || how === expectedEnding || ASKED_ENDINGS.includes(how);
      if (!isExpected) console.error(`The demo's ${script} ended (${how}):\n${output}`);
      resolve(how);
    });
  });

  return {
    ended: closed,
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
