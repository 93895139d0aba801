import { plural } from '../../format/quantities.js';
import { Screen } from '../../terminal/screen.js';
import { bold, dim, green, pad, red, type Text, yellow } from '../../terminal/text.js';
import type { Invocation } from '../add-command.js';
import { UsageError } from '../configuration.js';
import type { Result } from './result.js';

type Flags = { otherHosts?: boolean; header?: string[] };

const SIGNS: Record<Result['level'], Text> = { ok: green('✓'), note: dim('·'), warning: yellow('!'), error: red('✗') };

export async function doctor({ client, args: [url], options }: Invocation<Flags>): Promise<void> {
  const { otherHosts = false, header: headers = [], json } = options;
  if (url === undefined && (otherHosts || headers.length > 0)) {
    throw new UsageError("--header and --other-hosts are for an agent: give the agent's URL too");
  }
  const checks =
    url === undefined
      ? await (await import('./collector.js')).examineCollector(client)
      : await (await import('./agent.js')).examineAgent(url, { otherHosts, headers });
  const count = (level: Result['level']): number => checks.filter((check) => check.level === level).length;
  const [errors, warnings] = [count('error'), count('warning')];
  if (errors > 0) process.exitCode = 1;
  const screen = new Screen();
  if (json) return screen.json({ ok: errors === 0, checks });

  for (const { name, level, message, fix } of checks) {
    screen.paragraph(message, [SIGNS[level], ' ', pad(name, 10)]);
    if (fix) screen.paragraph(fix, [' '.repeat(12), green('Fix'), ' ']);
  }
  if (checks.length === 1) return;
  const troubles = [errors > 0 && plural(errors, 'problem'), warnings > 0 && plural(warnings, 'warning')];
  screen.line();
  screen.line(bold(`${troubles.filter(Boolean).join(' and ') || 'All is well'}.`));
}
