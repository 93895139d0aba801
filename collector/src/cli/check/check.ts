import { mkdirSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { dirname } from 'node:path';
import type { Conversation } from '../../api/schemas/conversations.js';
import { Client, ClientError } from '../../client/client.js';
import { Screen } from '../../terminal/screen.js';
import { connect, onClosedPipe } from '../add-command.js';
import { type Configuration, UsageError } from '../configuration.js';
import { type RangeFlags, rangeOf } from '../filters.js';
import { remark } from '../inspect/remarks.js';
import type { Exit } from '../run.js';
import type { Settings } from '../settings.js';
import { toJunit } from './junit.js';
import { toMarkdown } from './markdown.js';
import { printReport } from './print.js';
import type { CheckSettings } from './settings.js';
import { type Scope, type Survey, survey } from './survey.js';
import { type Check, judge, type Report, toReport } from './verdict.js';

export interface CheckFlags extends RangeFlags {
  agent?: string;
  conversation?: string[];
  keep?: string;
  endpoint?: string;
  json?: boolean;
}

type Loaded = { settings: CheckSettings & Pick<Settings, 'endpoint' | 'stall-after'>; configuration: Configuration };

const SILENT_WAIT_MS = 4000;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export async function check({ settings, configuration }: Loaded, command: string[], flags: CheckFlags): Promise<void> {
  const scope: Scope = { ...rangeOf(flags), agent: flags.agent, conversations: flags.conversation };
  refuseMixedFlags(command, flags);
  // The exit code and the files are still wanted.
  onClosedPipe(() => {});
  try {
    if (command.length > 0) return await checkCommand({ settings, configuration }, command, scope, flags);
    deliver(judge(await look(connect(settings.endpoint), scope, settings), settings), settings, flags);
  } catch (error) {
    // Or the files of an earlier run would be taken for this one's.
    if (error instanceof ClientError || error instanceof UsageError) {
      writeFiles(toReport([{ name: 'collector', outcome: 'unchecked', message: error.message }]), settings);
    }
    throw error;
  }
}

function refuseMixedFlags(command: string[], { endpoint, keep, conversation, since, until, agent }: CheckFlags): void {
  if (command.length === 0 && keep)
    throw new UsageError('--keep is for a command: a2ascope check --keep DIR -- npm test');
  if (command.length > 0 && (endpoint || conversation)) {
    throw new UsageError('A command gets a collector of its own, so --endpoint and --conversation do not apply');
  }
  if (conversation && (since || until || agent)) {
    throw new UsageError('--conversation cannot be used with --since, --until or --agent');
  }
}

async function checkCommand(loaded: Loaded, command: string[], scope: Scope, flags: CheckFlags): Promise<void> {
  const { settings, configuration } = loaded;
  let stoppedBy: NodeJS.Signals | undefined;
  const stopped = new Promise<undefined>((resolve) => {
    for (const signal of STOP_SIGNALS) {
      process.on(signal, () => {
        stoppedBy = signal;
        resolve(undefined);
      });
    }
  });
  const [{ startTemporaryCollector }, { runInstrumented }, { pythonEnvironment }] = await Promise.all([
    import('./temporary.js'),
    import('../run.js'),
    import('./python.js'),
  ]);
  const collector = await startTemporaryCollector(configuration, settings['stall-after'], flags.keep);
  try {
    const options = {
      ...{ endpoint: collector.endpoint, captureRoute: [], outputToStderr: flags.json },
      environment: pythonEnvironment(process.env),
    };
    const ending = stoppedBy ? undefined : await runInstrumented(command, options);
    const seen = !stoppedBy && (await Promise.race([look(new Client(collector.endpoint), scope, settings), stopped]));
    if (ending && seen) {
      if (!flags.json) new Screen().line();
      deliver(
        judge(seen, settings, checkEnding(command, ending)),
        settings,
        flags,
        flags.keep ? undefined : seen.conversations,
      );
      if (flags.keep) remark(`To look into this run: a2ascope serve --data ${flags.keep}`);
    }
  } finally {
    await collector.stop();
  }
  if (stoppedBy) process.exitCode = 128 + constants.signals[stoppedBy];
  // What passes signals on to the command would keep the process alive. A pipe must first take all that was written.
  await new Promise((resolve) => process.stdout.write('', resolve));
  process.exit();
}

/** Tests that broke off may not have made the traffic that would have shown a fault. */
function checkEnding(command: string[], { code, signal }: Exit): Check {
  const how = signal ? `was ended by ${signal}` : code === 0 ? 'succeeded' : `exited with ${code}`;
  // Its arguments may hold a secret, and reports get published.
  return { name: 'command', outcome: code === 0 ? 'passed' : 'unchecked', message: `${command[0]} ${how}` };
}

function look(client: Client, scope: Scope, settings: CheckSettings): Promise<Survey> {
  let toldAtMs = performance.now();
  let told = '';
  return survey(client, scope, {
    waitMs: settings.wait,
    readAll: settings['max-p95'] !== undefined,
    onPending(what) {
      if (what === told || performance.now() < toldAtMs + SILENT_WAIT_MS) return;
      [told, toldAtMs] = [what, performance.now()];
      remark(`Waiting for ${what}…`);
    },
  });
}

function deliver(report: Report, settings: CheckSettings, flags: CheckFlags, gone?: Conversation[]): void {
  process.exitCode = report.exitCode;
  if (flags.json) new Screen().json(report);
  else printReport(new Screen(), report, gone);
  writeFiles(report, settings);
}

function writeFiles(report: Report, { junit, markdown }: CheckSettings): void {
  for (const [path, write] of [[junit, toJunit] as const, [markdown, toMarkdown] as const]) {
    if (path === undefined) continue;
    try {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, write(report));
    } catch (error) {
      throw new UsageError(`Cannot write ${path}: ${(error as NodeJS.ErrnoException).code}`);
    }
  }
}
