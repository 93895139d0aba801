import { CircleX } from 'lucide-react';
import { memo } from 'react';
import { formatDuration } from '../format/quantities';
import { Avatar, agentColor } from '../ui/agent-name';
import { moveAmongSiblings, useRevealSelected } from '../ui/selection';
import type { Waterfall as Layout, WaterfallRow } from './waterfall-layout';
import './waterfall.css';

const TICKS = [0, 0.25, 0.5, 0.75];
const INDENT_PX = 12;
const MAX_INDENTS = 12;

interface WaterfallProps {
  layout: Layout;
  selectedId: string | null;
  onSelect(spanId: string): void;
}

export function Waterfall({ layout, selectedId, onSelect }: WaterfallProps) {
  const pane = useRevealSelected(selectedId);
  return (
    <div className="waterfall" ref={pane}>
      <div className="waterfall-head">
        <span>Span</span>
        <span className="waterfall-duration">Duration</span>
        <span className="waterfall-ticks" aria-hidden="true">
          {TICKS.map((share) => (
            <span key={share} className="truncate">
              {formatDuration(share * layout.durationMs)}
            </span>
          ))}
        </span>
      </div>
      <div>
        {layout.rows.map((row) => (
          <Row
            key={row.span.spanId}
            row={row}
            totalMs={layout.durationMs || 1}
            selected={row.span.spanId === selectedId}
            onSelect={onSelect}
          />
        ))}
      </div>
    </div>
  );
}

interface RowProps extends Pick<WaterfallProps, 'onSelect'> {
  row: WaterfallRow;
  totalMs: number;
  selected: boolean;
}

const Row = memo(function Row({ row: { span, depth, offsetMs }, totalMs, selected, onSelect }: RowProps) {
  const percent = (ms: number) => `${(100 * ms) / totalMs}%`;
  const failed = span.status === 'error';
  return (
    <button
      type="button"
      className="waterfall-row"
      data-id={span.spanId}
      aria-current={selected}
      tabIndex={selected ? 0 : -1}
      onClick={() => onSelect(span.spanId)}
      onKeyDown={moveAmongSiblings}
    >
      <span className="waterfall-name" style={{ paddingLeft: Math.min(depth, MAX_INDENTS) * INDENT_PX }}>
        <Avatar name={span.service} />
        <bdi className="truncate">{span.name}</bdi>
        {failed && <CircleX color="var(--bad)" aria-label="Error" />}
        <bdi className="waterfall-service truncate">{span.service}</bdi>
      </span>
      <span className="waterfall-duration">{formatDuration(span.durationMs)}</span>
      <span className="waterfall-track">
        <span
          className="waterfall-bar"
          data-failed={failed}
          style={{ ...agentColor(span.service), left: percent(offsetMs), width: percent(span.durationMs) }}
        />
      </span>
    </button>
  );
});
