import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Ending, endingOf, heartbeatRequest, type InstanceState } from '#sdk/record/delivery/heartbeat';
import { Attr, EventName } from '#sdk/wire/telemetry';

const FORWARDED_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR2'];
const KEYBOARD_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGQUIT'];
const REPORT_TIMEOUT_MS = 1500;

/** Runs a command with the SDK preloaded into every Node process below it, and ends the way the command ends. */
export async function runAgent(
  command: string[],
  options: { name?: string; endpoint: string; captureRoute: string[] },
): Promise<never> {
  const [program = '', ...args] = command;
  const runDir = makeRunDir();
  // A file URL has no spaces or quotes for NODE_OPTIONS to trip over.
  const preload = `--import ${import.meta.resolve('#sdk/register')}`;
  const env = {
    ...process.env,
    NODE_OPTIONS: [process.env.NODE_OPTIONS, preload].filter(Boolean).join(' '),
    A2ASCOPE_ENDPOINT: options.endpoint,
    A2ASCOPE_RUN_DIR: runDir,
    ...(options.name ? { A2ASCOPE_NAME: options.name } : {}),
    ...(options.captureRoute.length > 0 ? { A2ASCOPE_CAPTURE_ROUTE: options.captureRoute.join(',') } : {}),
  };

  // On Windows, npm and its like are batch files, which only a shell can start.
  const child =
    process.platform === 'win32'
      ? spawn(command.map(quoteForCmd).join(' '), { stdio: 'inherit', env, shell: true })
      : spawn(program, args, { stdio: 'inherit', env });
  for (const signal of FORWARDED_SIGNALS) process.on(signal, () => forward(signal, child));

  const { code, signal } = await new Promise<{ code: number | null; signal: NodeJS.Signals | null }>((resolve) => {
    child.on('exit', (code, signal) => resolve({ code, signal }));
    child.on('error', (error) => {
      if (child.pid === undefined) resolve({ code: explainFailedStart(program, error), signal: null });
    });
  });

  if (runDir) {
    // An instance that ends in good order removes its file, so exit code 0 here is its wrapper's, not its own.
    const ending: Ending = code === 0 ? { exit: 'crash', detail: 'killed' } : endingOf(code, signal);
    await Promise.all(silencedInstances(runDir).map((instance) => reportEnd(instance, ending)));
    rmSync(runDir, { recursive: true, force: true });
  }
  if (!signal) process.exit(code ?? 1);
  process.removeAllListeners(signal);
  // SIGUSR1 would start the debugger. It and the signals that Node ignores get the shell's exit code instead.
  if (signal !== 'SIGUSR1') process.kill(process.pid, signal);
  process.exit(128 + constants.signals[signal]);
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

function forward(signal: NodeJS.Signals, child: ChildProcess): void {
  // A terminal sends Ctrl-C to its whole foreground group, so the child already has it.
  if (KEYBOARD_SIGNALS.includes(signal) && isInForeground()) return;
  child.kill(signal);
}

function isInForeground(): boolean {
  if (process.platform === 'win32') return true;
  try {
    if (process.platform === 'linux') {
      const stat = readFileSync('/proc/self/stat', 'utf8');
      const [, , group, , , foregroundGroup] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      return group === foregroundGroup;
    }
    return execFileSync('ps', ['-o', 'stat=', '-p', String(process.pid)], { encoding: 'utf8' }).includes('+');
  } catch {
    return process.stdin.isTTY === true;
  }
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

type Instance = InstanceState & { endpoint: string };

/** The instances that are gone and had no chance to say so. */
function silencedInstances(runDir: string): Instance[] {
  try {
    return readdirSync(runDir)
      .filter((file) => file.endsWith('.json'))
      .map((file): Instance => JSON.parse(readFileSync(join(runDir, file), 'utf8')))
      .filter((instance) => !isAlive(Number(instance.resource['process.pid'])));
  } catch {
    return [];
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

async function reportEnd(instance: Instance, ending: Ending): Promise<void> {
  const token = process.env.A2ASCOPE_TOKEN?.trim();
  try {
    await fetch(`${instance.endpoint}/v1/logs`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(token ? { authorization: `Bearer ${token}` } : {}) },
      body: heartbeatRequest({ Attr, EventName }, { ...instance, sequence: instance.sequence + 1 }, ending),
      signal: AbortSignal.timeout(REPORT_TIMEOUT_MS),
    });
  } catch {
    // A collector that cannot be told now will miss the heartbeats later.
  }
}
