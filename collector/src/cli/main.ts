import { Command } from 'commander';
import { ClientError } from '../client/client.js';
import { inert, inertLine } from '../format/inert.js';
import { addAssistingCommands, COULD_NOT_CHECK } from './commands/assisting.js';
import { addInspectingCommands } from './commands/inspecting.js';
import { addProcessCommands } from './commands/processes.js';
import { addSharingCommands } from './commands/sharing.js';
import { UsageError } from './configuration.js';
import { describeInstallation } from './installation.js';

let failureCode = 1;

const program = new Command('a2ascope')
  .description('See and debug multi-agent systems that speak A2A')
  .version(describeInstallation().version)
  .enablePositionalOptions()
  .showHelpAfterError('Add --help for usage.')
  .configureOutput({ outputError: (message, write) => write(inert(message)) })
  .configureHelp({
    subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`,
  })
  .hook('preAction', (_, command) => {
    if (command.name() === 'check') failureCode = COULD_NOT_CHECK;
  });

addProcessCommands(program.commandsGroup('Record:'));
addInspectingCommands(program.commandsGroup('Look:'));
addSharingCommands(program.commandsGroup('Share and reproduce:'));
addAssistingCommands(program.commandsGroup('Gate and get help:'));
program.helpCommand('help [command]', 'describe a command, with an example');

try {
  await program.parseAsync();
} catch (error) {
  const isExplained = error instanceof UsageError || error instanceof ClientError;
  console.error(isExplained ? `a2ascope: ${inertLine(error.message)}` : inert(`${(error as Error)?.stack ?? error}`));
  if (error instanceof ClientError) for (const line of error.details) console.error(`  ${inertLine(line)}`);
  process.exit(failureCode);
}
