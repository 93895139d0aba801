import type { Agent, Health } from '../../api/schemas/agents.js';
import { reportOnAgent } from '../../client/agents.js';
import { Screen } from '../../terminal/screen.js';
import { printAgent, printAgents } from '../../terminal/views/agents.js';
import { printFindingGroups } from '../../terminal/views/findings.js';
import type { Invocation } from '../add-command.js';
import { type RangeFlags, rangeOf } from '../filters.js';
import { NOTHING_YET, remark } from './remarks.js';

type Flags = RangeFlags & { health?: Health };

export async function agents({ client, args: [name], options }: Invocation<Flags>): Promise<void> {
  const screen = new Screen();
  if (name !== undefined) {
    const report = await reportOnAgent(client, name, rangeOf(options));
    if (options.json) return screen.json(report);
    printAgent(screen, report.agent, report.errors);
    if (report.findings.length > 0) screen.line();
    return printFindingGroups(screen, report.findings);
  }
  const { items: all } = await client.list<Agent>('/agents', rangeOf(options));
  const items = all.filter(({ health }) => health === (options.health ?? health));
  if (options.json) screen.json({ items, next: null });
  else if (items.length > 0) printAgents(screen, items);
  else remark(all.length > 0 ? `No agent is ${options.health}.` : `There are no agents. ${NOTHING_YET}`);
}
