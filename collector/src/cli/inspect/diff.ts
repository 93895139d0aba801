import { getDiff } from '../../client/conversations.js';
import { Screen } from '../../terminal/screen.js';
import { printDiff } from '../../terminal/views/diff.js';
import type { Invocation } from '../add-command.js';

type Flags = { full?: boolean; exitCode?: boolean };

export async function diff({ client, args: [a = '', b = ''], options }: Invocation<Flags>): Promise<void> {
  const result = await getDiff(client, a, b);
  if (options.exitCode && !result.same) process.exitCode = 1;
  if (options.json) new Screen().json(result);
  else printDiff(new Screen(), result, options);
}
