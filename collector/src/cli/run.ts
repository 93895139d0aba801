import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { type Ending, endingOf } from '#sdk/record/delivery/heartbeat';
import { Instances } from './run-instances.js';

const FORWARDED_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR2'];
/** These pass a signal on to what they run. */
const LAUNCHER = /^(npm|npx|pnpm|yarn|tsx)$/;

export interface RunOptions {
  name?: string;
  endpoint: string;
  captureRoute: string[];
  breakDeadlocks?: boolean;
  maxDepth?: number;
  /** Added to this process's own. */
  environment?: Record<string, string>;
  /** Leaves standard output to this process. */
  outputToStderr?: boolean;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

/** Runs a command instrumented, and ends the way the command ends. */
export async function runAgent(command: string[], options: RunOptions): Promise<never> {
  const { code, signal } = await runInstrumented(command, options);
  if (!signal) process.exit(code ?? 1);
  process.removeAllListeners(signal);
  // SIGUSR1 would start the debugger. It and the signals that Node ignores get the shell's exit code instead.
  if (signal !== 'SIGUSR1') process.kill(process.pid, signal);
  process.exit(128 + constants.signals[signal]);
}

/** With the SDK preloaded into every Node process below it. Signals are passed on to it until this process exits. */
export async function runInstrumented(command: string[], options: RunOptions): Promise<Exit> {
  const [program = '', ...args] = command;
  const runDir = makeRunDir();
  // A file URL has no spaces or quotes for NODE_OPTIONS to trip over.
  const preload = `--import ${import.meta.resolve('#sdk/hooks/run-preload')}`;
  const env = {
    ...process.env,
    ...options.environment,
    NODE_OPTIONS: [process.env.NODE_OPTIONS, preload].filter(Boolean).join(' '),
    A2ASCOPE_ENDPOINT: options.endpoint,
    A2ASCOPE_RUN_DIR: runDir,
    ...(options.name ? { A2ASCOPE_NAME: options.name } : {}),
    ...(options.captureRoute.length > 0 ? { A2ASCOPE_CAPTURE_ROUTE: options.captureRoute.join(',') } : {}),
    ...(options.breakDeadlocks ? { A2ASCOPE_BREAK_DEADLOCKS: '1' } : {}),
    ...(options.maxDepth ? { A2ASCOPE_MAX_DEPTH: String(options.maxDepth) } : {}),
  };

  const stdio = [0, options.outputToStderr ? 2 : 1, 2];
  // On Windows, npm and its like are batch files, which only a shell can start.
  const child =
    process.platform === 'win32'
      ? spawn(command.map(quoteForCmd).join(' '), { stdio, env, shell: true })
      : spawn(program, args, { stdio, env });
  const instances = runDir ? new Instances(runDir) : undefined;
  forwardSignals(child, (signal, toGroup) => {
    instances?.enforce(signal, toGroup || LAUNCHER.test(basename(program)) ? undefined : child.pid);
  });

  const { code, signal: cause } = await new Promise<Exit>((resolve) => {
    child.on('exit', (code, signal) => resolve({ code, signal }));
    child.on('error', (error) => {
      if (child.pid === undefined) resolve({ code: explainFailedStart(program, error), signal: null });
    });
  });

  const signal = instances?.forced.get(Number(child.pid)) ?? cause;
  if (runDir) {
    // An instance that ends in good order removes its file, so exit code 0 here is its wrapper's, not its own.
    const ending: Ending = code === 0 ? { exit: 'crash', detail: 'killed' } : endingOf(code, signal);
    await instances?.reportEnds(ending);
    rmSync(runDir, { recursive: true, force: true });
  }
  return { code, signal };
}

/** Where instances leave their latest heartbeat. On a read-only disk, the collector notices a crash by itself. */
function makeRunDir(): string | undefined {
  try {
    return mkdtempSync(join(tmpdir(), 'a2ascope-run-'));
  } catch {
    return undefined;
  }
}

function quoteForCmd(word: string): string {
  return /^[\w./:=\\-]+$/.test(word) ? word : `"${word.replaceAll('"', '""')}"`;
}

/**
 * Ctrl-C goes to a whole process group, the child included, while `kill` may name this process alone. Node cannot see
 * which it was, so an idle `cat` in the same group stands witness: if it still echoes, the signal was for us only.
 */
function forwardSignals(child: ChildProcess, onSignalled: (signal: NodeJS.Signals, toGroup: boolean) => void): void {
  let askWitness = startWitness();
  for (const signal of FORWARDED_SIGNALS) {
    process.on(signal, async () => {
      const toGroup = await askWitness();
      if (toGroup) askWitness = startWitness();
      else child.kill(signal);
      onSignalled(signal, toGroup);
    });
  }
}

/** Returns a function that tells whether the group has been signalled. */
function startWitness(): () => Promise<boolean> {
  // A Windows console gives Ctrl-C to all its processes, and `kill` there would end the child outright.
  if (process.platform === 'win32') return async () => true;
  const witness = spawn('cat', { stdio: ['pipe', 'pipe', 'ignore'] });
  const gone = new Promise<boolean>((resolve) => {
    witness.on('exit', (_, signal) => resolve(signal !== null)).on('error', () => resolve(false));
  });
  witness.stdin.on('error', () => {});
  return () => {
    witness.stdin.write('?');
    return Promise.race([gone, once(witness.stdout, 'data').then(() => false)]);
  };
}

/** Returns the exit code that a shell would give. */
function explainFailedStart(program: string, error: NodeJS.ErrnoException): number {
  const missing = error.code === 'ENOENT';
  const reason = missing ? 'command not found' : error.code === 'EACCES' ? 'permission denied' : error.message;
  console.error(`a2ascope: cannot run "${program}": ${reason}`);
  if (/\.[cm]?[jt]s$/.test(program))
    console.error(`To run a script, name its runtime: a2ascope run -- node ${program}`);
  return missing ? 127 : 126;
}
