import { Command } from 'commander';
import { ClientError } from '../client/client.js';
import { inertLine } from '../terminal/inert.js';
import { addInspectingCommands } from './commands/inspecting.js';
import { addProcessCommands } from './commands/processes.js';
import { addSharingCommands } from './commands/sharing.js';
import { UsageError } from './configuration.js';
import { describeInstallation } from './installation.js';

const program = new Command('a2ascope')
  .description('See and debug multi-agent systems that speak A2A')
  .version(describeInstallation().version)
  .enablePositionalOptions()
  .showHelpAfterError('Add --help for usage.');

addProcessCommands(program);
addInspectingCommands(program);
addSharingCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UsageError || error instanceof ClientError)) throw error;
  console.error(`a2ascope: ${inertLine(error.message)}`);
  if (error instanceof ClientError) for (const line of error.details) console.error(`  ${inertLine(line)}`);
  process.exit(1);
}
