import type { Agent, AgentErrors, Instance, Stats } from '../../api/schemas/agents.js';
import { formatCount, formatDuration, formatShare, NONE, plural } from '../../format/quantities.js';
import { formatCost, formatTokens } from '../../format/usage.js';
import type { Screen } from '../screen.js';
import { bold, cyan, dim, green, joined, red, type Text } from '../text.js';
import { healthOf, nameOf, shortId, squeezed, timeOf } from './labels.js';

const LISTED_ERRORS = 10;

function doingOf({ doing: { state, waitingOn } }: Agent): Text {
  if (state === 'waiting') return `waiting on ${waitingOn.map(({ agent }) => agent).join(', ')}`;
  return state === 'working' ? state : dim(state === 'idle' ? state : NONE);
}

export function printAgents(screen: Screen, agents: Agent[]): void {
  const hasUsage = agents.some(({ usage }) => usage.modelCalls > 0);
  const figure = (title: string, drop: number, cell: (agent: Agent) => Text) => ({
    title,
    cell,
    drop,
    alignRight: true,
  });
  screen.table(agents, [
    { title: 'AGENT', cell: ({ name }) => bold(name), least: 16 },
    { title: 'HEALTH', cell: ({ health }) => healthOf(health) },
    { title: 'DOING', cell: doingOf, least: 18, drop: 7 },
    figure('SERVED', 9, ({ served }) => formatCount(served.calls)),
    figure('FAILED', 10, ({ served: { errors, calls } }) => (errors > 0 ? red(formatShare(errors, calls)) : dim(NONE))),
    figure('P50', 5, ({ served }) => formatDuration(served.p50Ms)),
    figure('P95', 8, ({ served }) => formatDuration(served.p95Ms)),
    figure('MADE', 3, ({ made }) => formatCount(made.calls)),
    hasUsage && figure('TOKENS', 1, ({ usage }) => formatTokens(usage)),
    hasUsage && figure('COST', 4, ({ usage }) => formatCost(usage)),
    figure('FINDINGS', 6, ({ openFindings }) => (openFindings > 0 ? red(formatCount(openFindings)) : dim(NONE))),
    { title: 'SEEN', cell: ({ lastSeenAt }) => timeOf(lastSeenAt), drop: 2 },
  ]);
  const unwell = agents.filter(({ health }) => health !== 'healthy' && health !== 'unknown');
  if (unwell.length > 0) screen.line();
  for (const { name, health, healthReason } of unwell) {
    screen.paragraph([bold(nameOf(name)), ' is ', healthOf(health), ': ', healthReason], dim('• '));
  }
}

function describeStats({ calls, errors, p50Ms, p95Ms }: Stats): Text {
  return joined([
    plural(calls, 'call'),
    errors > 0 && red(`${formatCount(errors)} failed (${formatShare(errors, calls)})`),
    p50Ms !== null && `p50 ${formatDuration(p50Ms)}`,
    p95Ms !== null && `p95 ${formatDuration(p95Ms)}`,
  ]);
}

export function printAgent(screen: Screen, agent: Agent, errors: AgentErrors): void {
  const { name, health, healthReason, served, made, usage, instances } = agent;
  screen.paragraph([bold(name), '  ', healthOf(health)]);
  screen.paragraph(healthReason);
  if (agent.coverage) screen.paragraph(dim(agent.coverage.note));
  screen.line();
  screen.paragraph(doingOf(agent), dim('Doing   '));
  screen.paragraph(describeStats(served), dim('Served  '));
  screen.paragraph(describeStats(made), dim('Made    '));
  if (usage.modelCalls > 0) {
    const figures = [plural(usage.modelCalls, 'call'), `${formatTokens(usage)} tokens`, `cost ${formatCost(usage)}`];
    screen.paragraph(joined(figures), dim('Models  '));
  }
  if (instances.length > 0) {
    screen.line();
    screen.table(instances, [
      { title: 'INSTANCE', cell: ({ id }) => shortId(id) },
      { title: 'STATE', cell: stateOf, least: 12 },
      { title: 'HOST', cell: ({ host }) => host ?? NONE, least: 12, drop: 3 },
      { title: 'PID', cell: ({ pid }) => String(pid ?? NONE), alignRight: true, drop: 4 },
      { title: 'SDK', cell: ({ sdkVersion }) => sdkVersion ?? NONE, least: 8, drop: 1 },
      { title: 'STARTED', cell: ({ startedAt }) => timeOf(startedAt), drop: 2 },
      { title: 'HEARD', cell: ({ lastHeardAt }) => timeOf(lastHeardAt) },
    ]);
  }
  if (errors.items.length === 0) return;
  screen.line();
  screen.table(errors.items.slice(0, LISTED_ERRORS), [
    { title: 'ERROR', cell: ({ type }) => red(type), least: 16 },
    { title: 'TIMES', cell: ({ count }) => formatCount(count), alignRight: true },
    { title: 'LATEST', cell: ({ example }) => cyan(shortId(example.conversationId ?? NONE)) },
    { title: 'MESSAGE', cell: ({ message }) => squeezed(message), least: 16 },
  ]);
  if (errors.items.length > LISTED_ERRORS) screen.line(dim(`and ${errors.items.length - LISTED_ERRORS} rarer errors`));
}

function stateOf({ state, exitDetail }: Instance): Text {
  return [
    { running: green, stopped: dim, crashed: red, lost: red }[state](state),
    exitDetail && dim(` (${exitDetail})`),
  ];
}
