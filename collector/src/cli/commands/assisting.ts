import type { Command } from 'commander';
import { addClientCommand, addCommand } from '../add-command.js';
import { CHECK_SETTINGS } from '../check/settings.js';
import { addRangeFlags } from '../filters.js';

/** To `check`, 1 means findings, so whatever keeps it from a verdict is 2. */
export const COULD_NOT_CHECK = 2;

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** The commands for CI, for a setup that does not work, and for a coding assistant. */
export function addAssistingCommands(program: Command): void {
  const check: Command = addCommand(
    program,
    'check [command...]',
    {
      description: 'the gate for CI: exit with 0 when clean, 1 on findings, and 2 when it could not check',
      example: ['check --junit a2ascope.xml -- npm test', 'check --since 15m --max-error-rate 2% --max-p95 5s'],
    },
    [...(Object.keys(CHECK_SETTINGS) as (keyof typeof CHECK_SETTINGS)[]), 'stall-after', 'endpoint'],
    async (load, args) => (await import('../check/check.js')).check(load(), args, check.opts()),
  );
  addRangeFlags(check)
    .option('--agent <name>', 'only conversations in which this agent takes part')
    .option('--conversation <id>', 'only this conversation; may be repeated', collect)
    .option('--keep <folder>', 'with a command, keep what it recorded here, for "serve --data"')
    .option('--json', "print JSON, and send a command's output to standard error")
    .passThroughOptions()
    .exitOverride(({ exitCode }) => process.exit(exitCode && COULD_NOT_CHECK));

  addClientCommand(
    program,
    'doctor [url]',
    {
      description: "explain why nothing shows up or, given an agent's URL, check its card and addresses",
      example: ['doctor', 'doctor http://127.0.0.1:9999'],
    },
    async () => (await import('../doctor/doctor.js')).doctor,
  )
    .option('--other-hosts', 'also try the addresses that the card gives on other hosts')
    .option('-H, --header <header>', 'send "Name: value" to the host and port of the URL; may be repeated', collect);

  addClientCommand(
    program,
    'mcp',
    {
      description: 'answer a coding assistant, as a read-only MCP server on standard input and output',
      example: 'mcp --endpoint http://127.0.0.1:4318',
    },
    async () => (await import('../mcp.js')).mcp,
  );
}
