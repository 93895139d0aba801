import { Command } from 'commander';
import { addProcessCommands } from './commands/processes.js';
import { UsageError } from './configuration.js';
import { describeInstallation } from './installation.js';

const program = new Command('a2ascope')
  .description('See and debug multi-agent systems that speak A2A')
  .version(describeInstallation().version)
  .enablePositionalOptions()
  .showHelpAfterError('Add --help for usage.');

addProcessCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  console.error(`a2ascope: ${error.message}`);
  process.exit(1);
}
