import { Command, Option } from 'commander';
import { type Configuration, UsageError } from './configuration.js';
import { describeInstallation } from './installation.js';
import {
  readConfiguration,
  resolveSettings,
  SERVE_SETTINGS,
  SETTINGS,
  type SettingName,
  type Settings,
  variableOf,
} from './settings.js';

const program = new Command('a2ascope')
  .description('See and debug multi-agent systems that speak A2A')
  .version(describeInstallation().version)
  .enablePositionalOptions()
  .showHelpAfterError('Add --help for usage.');

/** Each action imports what it needs, so that `run` loads neither Fastify nor SQLite. */
function addCommand<Name extends SettingName>(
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

addCommand(
  'serve',
  { description: 'take OTLP, and serve the API and the dashboard', example: 'serve --port 4318 --data ./telemetry' },
  SERVE_SETTINGS,
  async (load) => (await import('./serve.js')).serve(load),
);

addCommand(
  'demo',
  { description: 'serve, with a fleet of real agents and live traffic', example: 'demo --port 5000' },
  SERVE_SETTINGS,
  async (load) => (await import('./serve.js')).serve(load, (await import('./demo.js')).startFleet),
);

addCommand(
  'run <command...>',
  {
    description: 'run a Node agent instrumented, with no change to its code',
    example: 'run --name weather -- npm start',
  },
  ['name', 'endpoint', 'capture-route', 'break-deadlocks', 'max-depth'],
  async (load, args) => {
    const {
      name,
      endpoint,
      'capture-route': captureRoute,
      'break-deadlocks': breakDeadlocks,
      'max-depth': maxDepth,
    } = load().settings;
    await (await import('./run.js')).runAgent(args, { name, endpoint, captureRoute, breakDeadlocks, maxDepth });
  },
).passThroughOptions();

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  console.error(`a2ascope: ${error.message}`);
  process.exit(1);
}
