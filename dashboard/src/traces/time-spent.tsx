import type { Conversation, TimeSpent } from '../api/types';
import { formatCount, formatDuration, NONE } from '../format/quantities';
import { formatCost, formatTokens } from '../format/usage';
import { AgentName } from '../ui/agent-name';
import { Disclosure } from '../ui/content';
import './time-spent.css';

export type Spending = Pick<Conversation, 'usageByAgent' | 'usageByModel'>;

const USES = [
  ['queueMs', 'Queue'],
  ['modelMs', 'Model'],
  ['toolMs', 'Tools'],
  ['waitingMs', 'On others'],
  ['ownMs', 'Own'],
] as const;

export function TimeSpentTable({ agents, usage }: { agents: TimeSpent[]; usage?: Spending }) {
  if (agents.length === 0) return null;
  const longestMs = Math.max(...agents.map(({ totalMs }) => totalMs)) || 1;
  const { usageByAgent = [], usageByModel = [] } = usage ?? {};
  return (
    <div className="spent">
      <Disclosure summary="Where the time went" open>
        <table aria-label="Where the time went">
          <thead>
            <tr>
              <th scope="col">Agent</th>
              <th scope="col">Total</th>
              {USES.map(([use, title]) => (
                <th key={use} scope="col">
                  <span className="spent-key" data-use={use} />
                  {title}
                </th>
              ))}
              {usageByAgent.length > 0 && (
                <>
                  <th scope="col">Tokens</th>
                  <th scope="col">Cost</th>
                </>
              )}
            </tr>
          </thead>
          <tbody>
            {agents.map((spent) => {
              const used = usageByAgent.find(({ agent }) => agent === spent.agent) ?? null;
              return (
                <tr key={spent.agent}>
                  <th scope="row">
                    <AgentName name={spent.agent} />
                  </th>
                  <td>
                    <span className="spent-total">
                      <span className="spent-bar">
                        {USES.map(([use]) => (
                          <span key={use} data-use={use} style={{ width: `${(100 * spent[use]) / longestMs}%` }} />
                        ))}
                      </span>
                      {formatDuration(spent.totalMs)}
                    </span>
                  </td>
                  {USES.map(([use]) => (
                    <td key={use}>{spent[use] > 0 ? formatDuration(spent[use]) : NONE}</td>
                  ))}
                  {usageByAgent.length > 0 && (
                    <>
                      <td>{formatTokens(used)}</td>
                      <td>{formatCost(used)}</td>
                    </>
                  )}
                </tr>
              );
            })}
          </tbody>
        </table>
      </Disclosure>
      {usageByModel.length > 0 && <Models models={usageByModel} />}
    </div>
  );
}

function Models({ models }: { models: Spending['usageByModel'] }) {
  return (
    <Disclosure summary="Tokens and cost by model">
      <table aria-label="Tokens and cost by model">
        <thead>
          <tr>
            {['Model', 'Calls', 'Input', 'Of it cached', 'Output', 'Cost'].map((title) => (
              <th key={title} scope="col">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {models.map((used) => (
            <tr key={JSON.stringify([used.provider, used.model])}>
              <th scope="row" className="truncate">
                <bdi>{used.model ?? 'Unnamed model'}</bdi> <bdi className="faint">{used.provider}</bdi>
              </th>
              <td>{formatCount(used.modelCalls)}</td>
              {(['inputTokens', 'cachedTokens', 'outputTokens'] as const).map((kind) => (
                <td key={kind}>{used.uncountedCalls === used.modelCalls ? 'unknown' : formatCount(used[kind])}</td>
              ))}
              <td>{formatCost(used)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Disclosure>
  );
}
