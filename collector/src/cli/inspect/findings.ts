import type { Page } from '../../api/schemas/common.js';
import type { Finding, FindingGroup } from '../../api/schemas/findings.js';
import { type Client, ClientError } from '../../client/client.js';
import { getConversation } from '../../client/conversations.js';
import { Screen } from '../../terminal/screen.js';
import { printFindingGroups } from '../../terminal/views/findings.js';
import type { Invocation } from '../add-command.js';
import { type FindingFlags, findingQueryOf, type PageFlags } from '../filters.js';
import { remark, remarkOnMore } from './remarks.js';

/** Among so many of the latest, a finding is known by the start of its id. */
const SEARCHED = 1000;

export async function findings({ client, args: [id], options }: Invocation<FindingFlags & PageFlags>): Promise<void> {
  const query = { ...findingQueryOf(options), cursor: options.cursor };
  const page: Page<Finding> =
    id === undefined
      ? await client.list<FindingGroup>('/findings', query, options.limit)
      : { items: (await findingsOf(client, id, options)).filter((one) => passes(one, options)), next: null };
  if (options.json) return new Screen().json(page);
  printFindingGroups(new Screen(), page.items);
  if (page.items.length === 0) remark('No findings.');
  remarkOnMore(page.next);
}

/** The finding with this id, or else those of the conversation with it. */
async function findingsOf(client: Client, id: string, { status }: FindingFlags): Promise<Finding[]> {
  const named = /^\w+$/.test(id) && (await client.find<Finding>(`/findings/${id}`));
  if (named) return [named];
  try {
    return (await getConversation(client, id)).findings;
  } catch (error) {
    if (!(error instanceof ClientError) || error.status !== 404) throw error;
    const { items } = await client.list<Finding>('/findings', { grouped: false, muted: true, status }, SEARCHED);
    const begun = items.filter((finding) => finding.id.startsWith(id));
    if (begun.length > 0) return begun;
    throw new ClientError(`No finding or conversation has an id that begins with "${id}"`, 404);
  }
}

function passes(finding: Finding, { kind, agent, status, muted, since, until }: FindingFlags): boolean {
  const agents = [finding.agent, ...(finding.ring ?? []).map((member) => member.agent)];
  return (
    (!kind || finding.kind === kind) &&
    (!agent || agents.includes(agent)) &&
    (!status || finding.status === status) &&
    (muted === true || !finding.muted) &&
    (!since || (finding.endedAt ?? since) >= since) &&
    (!until || finding.raisedAt <= until)
  );
}
