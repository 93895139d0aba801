import { type Command, InvalidArgumentError } from 'commander';
import { type CsvList, EXPORT_FORMATS } from '../../api/schemas/formats.js';
import { addClientCommand } from '../add-command.js';
import { addConversationFlags, addFindingFlags, addRangeFlags, duration, oneOf } from '../filters.js';
import { SETTINGS } from '../settings.js';

const NO_CONTENT = ['--no-content', 'leave out all that was said'] as const;

/** The commands that take a conversation elsewhere. */
export function addSharingCommands(program: Command): void {
  const exporting = addClientCommand(
    program,
    'export <id>',
    {
      description: 'write a conversation as a file, or a list as CSV, to standard output',
      example: [
        'export 4bf92f35 > bug.json',
        'export 4bf92f35 --no-content --format markdown',
        'export findings --since 7d > findings.csv',
      ],
    },
    async () => (await import('../export.js')).exportCommand,
  )
    .option('--format <format>', `${EXPORT_FORMATS.join(', ')} (default a2ascope)`, oneOf(EXPORT_FORMATS))
    .option(...NO_CONTENT);

  const addList = (list: CsvList, usage: string, example: string): Command =>
    addRangeFlags(
      addClientCommand(
        exporting,
        usage,
        { description: `write the ${list} that match as CSV`, example: `export ${list} ${example}` },
        async () => (await import('../export.js')).exportListCommand(list),
      ),
    )
      .option('--format <format>', 'csv, the only one', oneOf(['csv']))
      .option('--bom', 'begin with a byte order mark, by which Excel knows UTF-8')
      .option(...NO_CONTENT);
  addConversationFlags(addList('conversations', 'conversations [words...]', '--status failed > failed.csv'));
  addFindingFlags(addList('findings', 'findings', '--since 7d > findings.csv'));
  addList('agents', 'agents', '--since 1d > agents.csv');

  addClientCommand(
    program,
    'import <file...>',
    {
      description: 'take in exports, OTLP, Jaeger downloads or HAR files as history; "-" is standard input',
      example: ['import bug.json', 'import traces.jsonl.gz session.har'],
    },
    async () => (await import('../import.js')).importCommand,
  );

  addClientCommand(
    program,
    'replay [id]',
    {
      description: "send a conversation's messages again, or play a recorded agent back",
      example: [
        'replay 4bf92f35',
        'replay 4bf92f35 --to http://127.0.0.1:8002 --header "Authorization: Bearer $TOKEN" --yes',
        'replay --serve weather --port 8002',
      ],
    },
    async () => (await import('../replay.js')).replayCommand,
  )
    .option('--call <id>', 'send this one call, by its id or span id, or the start of one')
    .option('--to <url>', 'send here; without a path, the recorded path is kept')
    .option('-H, --header <header>', 'send "Name: value" too, such as a credential; may be repeated', repeated)
    .option('--push-to <url>', 'where the agent is to push, in place of a recorded address')
    .option('--allow-incomplete', 'send content that was cut, hidden or redacted, as it was recorded')
    .option('--timeout <duration>', 'how long to wait for each turn (default 2m)', duration)
    .option('-y, --yes', 'send without asking')
    .option('--dry-run', 'say what would be sent, and send nothing')
    .option('--serve <agent>', 'answer as this agent did: in that conversation, or in its latest 50')
    .option('--port <number>', 'with --serve, the loopback port (default a free one)', port)
    .option('--exact', 'with --serve, refuse a message that was never recorded')
    .option('--pace', 'with --serve, take as long as the agent did');
}

function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function port(text: string): number {
  const number = SETTINGS.port.parse(text, '');
  if (number === undefined) throw new InvalidArgumentError(`Write ${SETTINGS.port.expected}.`);
  return number;
}
