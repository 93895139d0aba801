import type { Agent, AgentErrors } from '../api/schemas/agents.js';
import type { FindingGroup } from '../api/schemas/findings.js';
import { suggest } from '../model/suggest.js';
import { type Client, ClientError } from './client.js';

export interface AgentReport {
  agent: Agent;
  errors: AgentErrors;
  /** Those that are open. */
  findings: FindingGroup[];
}

const LISTED_FINDINGS = 10;

/** By its name, or an unambiguous start of it. */
export async function reportOnAgent(
  client: Client,
  name: string,
  range: { from?: string; to?: string },
): Promise<AgentReport> {
  const { items } = await client.list<Agent>('/agents', range);
  const begun = items.filter((agent) => agent.name.toLowerCase().startsWith(name.toLowerCase()));
  const agent = items.find((one) => one.name === name) ?? (begun.length === 1 ? begun[0] : undefined);
  if (!agent) {
    const names = (agents: Agent[]): string[] => agents.map((one) => one.name);
    if (begun.length > 1) throw new ClientError(`"${name}" could be any of these agents:`, 409, names(begun));
    throw new ClientError(`No agent is named "${name}". ${suggest(name, names(items))}`, 404);
  }
  const [errors, findings] = await Promise.all([
    client.get<AgentErrors>(`/agents/${encodeURIComponent(agent.name)}/errors`, range),
    client.list<FindingGroup>('/findings', { agent: agent.name, status: 'open' }, LISTED_FINDINGS),
  ]);
  return { agent, errors, findings: findings.items };
}
