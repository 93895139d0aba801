import { Hourglass, RefreshCcw, TriangleAlert } from 'lucide-react';
import { Link } from 'react-router';
import { formatCompact, formatDuration, plural } from '../../format/quantities';
import { rangeParams, type TimeRange } from '../../format/time-range';
import { paths } from '../../shell/paths';
import { Avatar } from '../../ui/agent-name';
import { iconOf, toneOf } from '../../ui/badges';
import { Elapsed } from '../../ui/clock';
import type { MapEdge, MapNode } from './graph';
import type { Box, Point } from './layout';

interface NodeProps {
  node: MapNode;
  box: Box;
  to: string;
  dimmed: boolean;
  compact: boolean;
  onPoint(id: string | null): void;
}

export function NodeBox({ node: { id, name, agent, inRing }, box, to, dimmed, compact, onPoint }: NodeProps) {
  const style = { left: box.x, top: box.y, width: box.width, height: box.height };
  if (name === null) {
    return (
      <span className="map-user" style={style} data-dimmed={dimmed} title="People, and callers that are not observed">
        <Avatar name={null} />
      </span>
    );
  }
  const health = agent?.health ?? 'unknown';
  const Icon = inRing ? RefreshCcw : iconOf(health);
  const state = inRing ? 'deadlocked' : health;
  const queued = agent?.doing.queued ?? 0;
  return (
    <Link
      className="map-node"
      style={style}
      to={to}
      preventScrollReset={to.startsWith('?')}
      data-tone={inRing ? 'bad' : toneOf(health)}
      data-ring={inRing}
      data-dimmed={dimmed}
      title={[name, agent?.healthReason].filter(Boolean).join(': ')}
      onPointerEnter={() => onPoint(id)}
      onPointerLeave={() => onPoint(null)}
      onFocus={() => onPoint(id)}
      onBlur={() => onPoint(null)}
    >
      <Avatar name={name} />
      <bdi className="map-node-name truncate">{name}</bdi>
      <span className="map-node-state">
        <Icon />
        <span className={compact ? 'visually-hidden' : 'truncate'}>
          {state}
          {queued > 0 && !inRing && `, ${formatCompact(queued)} queued`}
        </span>
      </span>
    </Link>
  );
}

/** An edge's calls, errors and oldest wait. Each leads to its conversations. */
export function EdgeLabel({ edge, at, range }: { edge: MapEdge; at: Point; range: TimeRange }) {
  const { caller, callee, stats, wait } = edge;
  const pair = `${caller ?? 'users'} to ${callee}`;
  const filters = { caller: caller ?? undefined, callee, ...rangeParams(range) };
  return (
    <span className="map-label" style={{ left: at.x, top: at.y }}>
      {stats && (
        <Link
          className="map-figure"
          to={paths.conversations(filters)}
          title={`${plural(stats.calls, 'call')} from ${pair}, p95 ${formatDuration(stats.p95Ms)}`}
        >
          {formatCompact(stats.calls)}
          <span className="visually-hidden">
            {' '}
            {stats.calls === 1 ? 'call' : 'calls'} from {pair}
          </span>
        </Link>
      )}
      {stats && stats.errors > 0 && (
        <Link
          className="map-figure"
          data-tone="bad"
          to={paths.conversations({ ...filters, errors: 'true' })}
          title={`${plural(stats.errors, 'error')} from ${pair}`}
        >
          <TriangleAlert />
          {formatCompact(stats.errors)}
          <span className="visually-hidden">
            {' '}
            {stats.errors === 1 ? 'error' : 'errors'} from {pair}
          </span>
        </Link>
      )}
      {wait && (
        <Link
          className="map-figure map-wait"
          data-tone={edge.inRing ? 'bad' : 'busy'}
          to={paths.conversation(wait.traceId)}
          title={`${caller} has ${plural(wait.count, 'wait')} on ${callee}`}
        >
          <Hourglass />
          <Elapsed since={wait.since} />
          <span className="visually-hidden">
            {' '}
            waited by {caller} on {callee}
          </span>
        </Link>
      )}
    </span>
  );
}
