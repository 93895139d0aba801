import { Bot, CircleX, Hourglass, Unplug } from 'lucide-react';
import { formatDuration } from '../format/quantities';
import { formatOffset } from '../format/times';
import { formatCost, formatTokens } from '../format/usage';
import { AgentName } from '../ui/agent-name';
import { Badge } from '../ui/badges';
import type { InnerAgent } from './runs';
import type { RunRow } from './sequence-layout';
import { variables } from './sequence-rows';
import type { ViewProps } from './view';

export function InnerHead({ agent: { name, host, usage } }: { agent: InnerAgent }) {
  const tokens = usage.modelCalls > 0 && `${formatTokens(usage)} tokens`;
  return (
    <li className="sequence-head sequence-head-inner">
      <AgentName name={name} />
      <span className="sequence-head-host truncate" title={tokens ? `In ${host}: ${tokens}` : undefined}>
        in <bdi>{host}</bdi>
      </span>
    </li>
  );
}

/** An inner agent takes up its work, or hands it back. */
export function RunArrow(props: { row: RunRow; top: number } & Pick<ViewProps, 'startedAt' | 'onInspect'>) {
  const { row, top, startedAt, onInspect } = props;
  const { edge, agent, run, fromLane, toLane } = row;
  const at = new Date(Date.parse(run.startedAt) + (edge === 'end' ? (run.durationMs ?? 0) : 0)).toISOString();
  return (
    <button
      type="button"
      className="virtual-row sequence-row"
      style={{ top }}
      data-kind="run"
      data-failed={edge === 'end' && run.error !== null}
      tabIndex={-1}
      onClick={() => onInspect({ span: run.id, call: null })}
    >
      <span className="sequence-time">{formatOffset(at, startedAt)}</span>
      <span
        className="sequence-mark"
        data-shape={fromLane === toLane ? 'loop' : 'arrow'}
        data-leftward={toLane < fromLane}
        style={variables({ '--lane': Math.min(fromLane, toLane), '--span': Math.abs(toLane - fromLane) })}
      >
        <span className="sequence-label">
          {edge === 'start' ? <Start agent={agent} run={run} /> : <End agent={agent} run={run} />}
        </span>
      </span>
    </button>
  );
}

function Start({ agent, run }: Pick<RunRow, 'agent' | 'run'>) {
  return (
    <>
      <Bot aria-label="Starts the inner agent" />
      <bdi className="truncate">{agent.name}</bdi>
      {run.open && (
        <Badge tone="busy" icon={Hourglass}>
          running
        </Badge>
      )}
      {!run.open && run.durationMs === null && (
        <Badge tone="bad" icon={Unplug}>
          lost
        </Badge>
      )}
    </>
  );
}

function End({ agent, run: { error, durationMs, usage } }: Pick<RunRow, 'agent' | 'run'>) {
  const spent = usage.modelCalls > 0 ? [`${formatTokens(usage)} tokens`] : [];
  const cost = usage.costUsd === null ? [] : [formatCost(usage)];
  return (
    <>
      <span className="visually-hidden">{agent.name} ends:</span>
      {error && (
        <Badge tone="bad" icon={CircleX} title={error.message}>
          {error.type}
        </Badge>
      )}
      <span className="truncate">{[formatDuration(durationMs), ...spent, ...cost].join(' · ')}</span>
    </>
  );
}
