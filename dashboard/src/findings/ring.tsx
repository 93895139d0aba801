import { useId, useMemo } from 'react';
import { Link } from 'react-router';
import type { Finding, RingMember } from '../api/types';
import { formatDuration } from '../format/quantities';
import { paths } from '../shell/paths';
import { AgentName } from '../ui/agent-name';
import { Elapsed } from '../ui/clock';
import { layOutRing, NODE } from './ring-layout';
import './ring.css';

const VERBS: Record<RingMember['waitsBy'], string> = { call: 'waits on', poll: 'polls', queue: 'queued behind' };

/** A deadlock's members, each with an arrow to the one that it waits on. */
export function Ring({ members, finding }: { members: RingMember[]; finding: Finding }) {
  const { width, height, nodes, edges } = useMemo(() => layOutRing(members.length), [members.length]);
  const arrowhead = useId();
  return (
    <div className="ring-frame">
      <div className="ring" style={{ width, height }}>
        <svg width={width} height={height} aria-hidden="true">
          <marker id={arrowhead} viewBox="0 0 8 8" refX={6} refY={4} markerWidth={6} markerHeight={6} orient="auto">
            <path d="M0 0l8 4l-8 4z" fill="currentcolor" />
          </marker>
          {edges.map(({ points, label }, index) => {
            const { callId, waitsBy } = members[index] as RingMember;
            return (
              <g key={callId} data-waits-by={waitsBy}>
                <polyline
                  className="ring-arrow"
                  points={points.map(({ x, y }) => `${x},${y}`).join(' ')}
                  markerEnd={`url(#${arrowhead})`}
                />
                <text className="ring-verb" x={label.x} y={label.y} textAnchor={label.anchor}>
                  {VERBS[waitsBy]}
                </text>
              </g>
            );
          })}
        </svg>
        <ol aria-label="Ring">
          {members.map((member, index) => (
            <li
              key={member.callId}
              className="ring-member"
              style={{ ...NODE, left: nodes[index]?.x, top: nodes[index]?.y }}
            >
              <Member member={member} ticking={finding.status === 'open'} />
              <span className="visually-hidden">
                {VERBS[member.waitsBy]} {members[(index + 1) % members.length]?.agent}
              </span>
            </li>
          ))}
        </ol>
      </div>
    </div>
  );
}

function Member({ member, ticking }: { member: RingMember; ticking: boolean }) {
  const { agent, taskId, callId, conversationId } = member;
  return (
    <Link
      className="ring-link"
      to={conversationId ? paths.conversation(conversationId, { call: callId }) : paths.agent(agent)}
      preventScrollReset
    >
      <AgentName name={agent} />
      <span className="ring-waited" title="Time waited">
        {ticking ? <Elapsed since={member.waitingSince} /> : formatDuration(member.waitedMs)}
      </span>
      <span className="ring-task truncate" title={taskId ?? undefined}>
        {taskId ? (
          <>
            task <code>{taskId.slice(0, 8)}</code>
          </>
        ) : (
          'no task yet'
        )}
      </span>
    </Link>
  );
}
