import { Bot, ChevronDown, ChevronRight, CircleX, Cog, Dot, Globe, Sparkles, Wrench } from 'lucide-react';
import { memo } from 'react';
import type { TimelineRow } from '../api/types';
import { EvidenceMark } from '../findings/evidence-links';
import { formatCount, formatDuration } from '../format/quantities';
import { formatCost, formatTokens } from '../format/usage';
import { Avatar, agentColor } from '../ui/agent-name';
import { placed } from './axis';
import type { Stretch } from './critical-path';

const INDENT_PX = 12;
const MAX_INDENTS = 8;
/** More stretches than this are each thinner than a pixel. */
const MAX_STRETCHES = 40;

const ICONS = { agent: Bot, model: Sparkles, tool: Wrench, http: Globe, plumbing: Cog, other: Dot };
const KIND_NAMES = {
  agent: 'Inner agent',
  model: 'Model call',
  tool: 'Tool',
  http: 'HTTP request',
  plumbing: 'Library span',
  other: 'Span',
};

interface RowProps {
  row: TimelineRow;
  top: number;
  totalMs: number;
  /** Its stretches of the critical path, if it is on it. */
  critical: Stretch[] | undefined;
  flag: number | undefined;
  descendants: number;
  collapsed: boolean;
  hasUsage: boolean;
  selected: boolean;
  tabStop: boolean;
  onSelect(row: TimelineRow): void;
  onOpen: ((row: TimelineRow) => void) | undefined;
  onToggle(id: string): void;
}

export const WaterfallRow = memo(function WaterfallRow(props: RowProps) {
  const { row, top, flag, descendants, collapsed, hasUsage, selected, tabStop, onSelect, onOpen, onToggle } = props;
  const { id, kind, agent, name, error, usage } = row;
  const isExchange = kind === 'call' || kind === 'root';
  const Icon = isExchange ? null : ICONS[kind];
  const Chevron = collapsed ? ChevronRight : ChevronDown;
  return (
    <button
      type="button"
      className="virtual-row waterfall-row"
      style={{ top, ...agentColor(agent) }}
      data-id={id}
      data-kind={kind}
      aria-current={selected}
      aria-expanded={descendants > 0 ? !collapsed : undefined}
      tabIndex={tabStop ? 0 : -1}
      onClick={(event) => ((event.target as Element).closest('.waterfall-toggle') ? onToggle(id) : onSelect(row))}
      onDoubleClick={(event) => !(event.target as Element).closest('.waterfall-toggle') && onOpen?.(row)}
    >
      <span
        className="waterfall-name"
        style={{ paddingLeft: Math.min(row.depth, MAX_INDENTS) * INDENT_PX }}
        title={`${agent}: ${name}`}
      >
        <span className={descendants > 0 ? 'waterfall-toggle' : 'waterfall-leaf'}>
          {descendants > 0 && <Chevron />}
        </span>
        {Icon && !isExchange ? (
          <Icon className="waterfall-icon" role="img" aria-label={KIND_NAMES[kind]} />
        ) : (
          <Avatar name={agent} />
        )}
        <bdi className="truncate">{isExchange ? agent : name}</bdi>
        {flag && <EvidenceMark number={flag} title="Evidence of the diagnosis above" />}
        {error && <CircleX color="var(--bad)" role="img" aria-label={`Error: ${error.type}`} />}
        {collapsed && <span className="faint">+{formatCount(descendants)}</span>}
        <bdi className="waterfall-aside truncate">{isExchange ? name : agent}</bdi>
      </span>
      {hasUsage && (
        <>
          <span className="waterfall-figure truncate">{usage && formatTokens(usage)}</span>
          <span className="waterfall-figure truncate">{usage && formatCost(usage)}</span>
        </>
      )}
      <span className="waterfall-figure">{row.open ? 'open' : formatDuration(row.durationMs)}</span>
      <Track {...props} />
    </button>
  );
});

function Track({ row, totalMs, critical }: RowProps) {
  const { firstChunkMs = null, queueMs = null, execution = null } = row.call ?? {};
  const endMs = row.offsetMs + row.durationMs;
  const afterMs = execution ? execution.offsetMs + execution.durationMs - endMs : 0;
  const facts = [
    queueMs && `queued for ${formatDuration(queueMs)}`,
    firstChunkMs !== null && `first chunk after ${formatDuration(firstChunkMs)}`,
    afterMs >= 1 && `worked for ${formatDuration(afterMs)} after the reply`,
    critical && 'on the critical path',
  ].filter(Boolean);
  const at = (offsetMs: number, durationMs: number) => placed({ offsetMs, durationMs }, totalMs);
  const longest = critical?.toSorted((a, b) => b.durationMs - a.durationMs).slice(0, MAX_STRETCHES);
  return (
    <span className="waterfall-track" title={[`From ${formatDuration(row.offsetMs)}`, ...facts].join(', ')}>
      <span className="visually-hidden">{facts.join(', ')}</span>
      {afterMs >= 1 && <span className="waterfall-background" style={at(endMs, afterMs)} />}
      <span
        className="waterfall-bar"
        data-failed={row.error !== null}
        data-open={row.open}
        style={placed(row, totalMs)}
      />
      {execution && queueMs ? (
        <span className="waterfall-queue" style={at(execution.offsetMs - queueMs, queueMs)} />
      ) : null}
      {longest?.map((stretch) => (
        <span key={stretch.offsetMs} className="waterfall-critical" style={placed(stretch, totalMs)} />
      ))}
      {firstChunkMs !== null && (
        <span className="waterfall-chunk" style={{ left: at(row.offsetMs + firstChunkMs, 0).left }} />
      )}
    </span>
  );
}
