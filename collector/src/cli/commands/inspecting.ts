import { type Command, Option } from 'commander';
import type { Health } from '../../api/schemas/agents.js';
import { addClientCommand } from '../add-command.js';
import { addConversationFlags, addFindingFlags, addPageFlags, addRangeFlags, moment, oneOf } from '../filters.js';

const HEALTHS = ['healthy', 'degraded', 'failing', 'down', 'unknown'] satisfies Health[];

/** The commands that read what a collector holds. */
export function addInspectingCommands(program: Command): void {
  const ls = addClientCommand(
    program,
    'ls [words...]',
    {
      description: 'list conversations, newest first, or search them by words and ids',
      example: ['ls --errors --since 1h', 'ls "no such city" --agent weather'],
    },
    async () => (await import('../inspect/ls.js')).ls,
  );
  addPageFlags(addRangeFlags(addConversationFlags(ls)));

  addClientCommand(
    program,
    'show <id>',
    {
      description: "print a conversation's diagnosis and calls, by any of its ids or the start of one",
      example: 'show 4bf92f35',
    },
    async () => (await import('../inspect/show.js')).show,
  )
    .option('--full', 'print whole messages and stacks, and every poll and card request')
    .addOption(new Option('--calls', 'leave out the messages').conflicts('full'));

  const tail = addClientCommand(
    program,
    'tail [id]',
    {
      description: 'follow calls and findings as they happen, in all conversations or in one',
      example: ['tail --agent weather', 'tail --errors --json'],
    },
    async () => (await import('../inspect/tail.js')).tail,
  );
  addConversationFlags(tail)
    .option('--search <words>', 'only conversations that hold these words')
    .option('--since <time>', 'begin this long ago (10m), or at this time', moment)
    .option('--all', 'also print the polls, pushes and card requests that succeed');

  const agents = addClientCommand(
    program,
    'agents [name]',
    {
      description: 'list agents with their health and figures, or describe one',
      example: ['agents --since 15m', 'agents weather'],
    },
    async () => (await import('../inspect/agents.js')).agents,
  );
  addRangeFlags(agents).option('--health <health>', `only those that are ${HEALTHS.join(', ')}`, oneOf(HEALTHS));

  const findings = addClientCommand(
    program,
    'findings [id]',
    {
      description: "list diagnosed faults with their fixes, or one conversation's",
      example: 'findings --status open --agent billing',
    },
    async () => (await import('../inspect/findings.js')).findings,
  );
  addPageFlags(addRangeFlags(addFindingFlags(findings)));

  addClientCommand(
    program,
    'diff <a> <b>',
    { description: 'align two conversations, and show where they first part', example: 'diff 4bf92f35 0af76519' },
    async () => (await import('../inspect/diff.js')).diff,
  )
    .option('--full', 'print the whole of each text that differs')
    .option('--exit-code', 'exit with 1 if they differ in more than time and tokens');
}
