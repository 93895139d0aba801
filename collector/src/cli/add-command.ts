import { type Command, Option } from 'commander';
import { Client } from '../client/client.js';
import type { Configuration } from './configuration.js';
import { readConfiguration, resolveSettings, variableOf } from './resolve-settings.js';
import { SETTINGS, type SettingName, type Settings } from './settings.js';

interface Help {
  description: string;
  /** Without the leading `a2ascope`. */
  example: string | string[];
}

/** Each action imports what it needs, so that `run` loads neither Fastify nor SQLite. */
export function addCommand<Name extends SettingName>(
  program: Command,
  usage: string,
  help: Help,
  names: readonly Name[],
  action: (
    load: () => { settings: Pick<Settings, Name>; configuration: Configuration },
    args: string[],
  ) => Promise<void>,
): Command {
  const command = program.command(usage).description(help.description);
  command.addHelpText('after', describeExamples([help.example].flat()));
  const options = names
    .filter((name) => !SETTINGS[name].hasNoFlag)
    .map((name) => {
      const { argument, help, fallback, shown = String(fallback ?? '') } = SETTINGS[name];
      const notes = [shown && `default ${shown}`, variableOf(name)].filter(Boolean).join('; ');
      const option = new Option(argument ? `--${name} <${argument}>` : `--${name}`, `${help} (${notes})`);
      if (Array.isArray(fallback))
        option.argParser((value, earlier?: string) => (earlier ? `${earlier},${value}` : value));
      command.addOption(option);
      return [name, option] as const;
    });
  command.option(
    '--config <file>',
    'a file of these settings (default a2ascope.yaml, if there is one; A2ASCOPE_CONFIG)',
  );
  return command.action(() => {
    const flags = Object.fromEntries(
      options.map(([name, option]) => [name, command.getOptionValue(option.attributeName())?.toString()]),
    );
    const load = () => {
      const configuration = readConfiguration(command.getOptionValue('config'), process.env, process.cwd());
      return { configuration, settings: resolveSettings(names, flags, process.env, configuration, process.cwd()) };
    };
    return action(load, command.args);
  });
}

function describeExamples(examples: string[]): string {
  return `\nExample${examples.length > 1 ? 's' : ''}:${examples.map((example) => `\n  a2ascope ${example}`).join('')}`;
}

export interface Invocation<Options> {
  client: Client;
  args: string[];
  /** The flags that were added to the command, by their names in camel case. */
  options: Options & { json?: boolean };
}

/** A client of a running collector, with `--endpoint` and `--json`. Add its own flags to what is returned. */
export function addClientCommand<Options>(
  program: Command,
  usage: string,
  help: Help,
  load: () => Promise<(invocation: Invocation<Options>) => Promise<void>>,
): Command {
  const command: Command = addCommand(program, usage, help, ['endpoint'], async (loadSettings, args) => {
    onClosedPipe(() => process.exit());
    const client = connect(loadSettings().settings.endpoint);
    const action = await load();
    await action({ client, args, options: command.opts() as Invocation<Options>['options'] });
  });
  return command.option('--json', 'print JSON');
}

/** Whoever closed the pipe, as `head` does, has read all that it wants, so that is no error. */
export function onClosedPipe(action: () => void): void {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    action();
  });
}

export function connect(endpoint: string): Client {
  return new Client(endpoint, process.env.A2ASCOPE_TOKEN);
}
