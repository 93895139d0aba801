import { type Command, Option } from 'commander';
import type { Configuration } from './configuration.js';
import {
  readConfiguration,
  resolveSettings,
  SETTINGS,
  type SettingName,
  type Settings,
  variableOf,
} from './settings.js';

/** Each action imports what it needs, so that `run` loads neither Fastify nor SQLite. */
export function addCommand<Name extends SettingName>(
  program: Command,
  usage: string,
  help: { description: string; example: string },
  names: readonly Name[],
  action: (
    load: () => { settings: Pick<Settings, Name>; configuration: Configuration },
    args: string[],
  ) => Promise<void>,
): Command {
  const command = program.command(usage).description(help.description);
  command.addHelpText('after', `\nExample:\n  a2ascope ${help.example}`);
  const options = names.map((name) => {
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
