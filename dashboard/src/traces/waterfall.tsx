import { type KeyboardEvent, useCallback, useMemo, useState } from 'react';
import type { Timeline, TimelineRow } from '../api/types';
import { plural } from '../format/quantities';
import { useUrlState } from '../ui/url-state';
import { useVirtualRows } from '../ui/virtual-rows';
import { Axis, axisStyle } from './axis';
import { criticalPath } from './critical-path';
import { type Spending, TimeSpentTable } from './time-spent';
import { descendantCounts, withoutCollapsed, withoutPlumbing } from './waterfall-layout';
import { WaterfallRow } from './waterfall-row';
import './waterfall.css';

/** As in the style sheet. */
const [ROW_PX, HEAD_PX] = [30, 42];

interface WaterfallProps {
  timeline: Timeline;
  usage?: Spending;
  /** The number of each call that is evidence of a finding. */
  evidence?: ReadonlyMap<string, number>;
  selectedId: string | null;
  onSelect(row: TimelineRow): void;
  /** A double click. */
  onOpen?(row: TimelineRow): void;
}

export function Waterfall({ timeline, usage, evidence, selectedId, onSelect, onOpen }: WaterfallProps) {
  const { durationMs } = timeline;
  const [search, update] = useUrlState();
  const showsPlumbing = search.get('plumbing') === 'true';
  const plumbing = useMemo(
    () => timeline.rows.filter(({ kind, parentId }) => kind === 'plumbing' && parentId !== null),
    [timeline],
  );
  const kept = plumbing.find(({ id }) => id === selectedId)?.id ?? null;
  const { all, path, counts, hasUsage } = useMemo(() => {
    const all = showsPlumbing ? timeline.rows : withoutPlumbing(timeline.rows, kept);
    const hasUsage = all.some((row) => row.usage);
    return { all, path: criticalPath(all, timeline.durationMs), counts: descendantCounts(all), hasUsage };
  }, [timeline, showsPlumbing, kept]);
  const [collapsed, toggle] = useCollapsed(all, selectedId);
  const rows = useMemo(() => withoutCollapsed(all, collapsed), [all, collapsed]);
  const { pane, drawn, height } = useVirtualRows({ rows, rowPx: ROW_PX, headPx: HEAD_PX, selectedId, onSelect });

  function onKeyDown(event: KeyboardEvent) {
    const isCollapsed = selectedId !== null && collapsed.has(selectedId);
    if (selectedId && counts.has(selectedId) && event.key === (isCollapsed ? 'ArrowRight' : 'ArrowLeft')) {
      event.preventDefault();
      toggle(selectedId);
    } else pane.onKeyDown(event);
  }

  if (all.length === 0)
    return <p className="panel-empty">No span has been reported yet. Each shows here as it arrives.</p>;
  return (
    <>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the keys come from the rows' buttons */}
      <div className="waterfall" style={axisStyle(durationMs)} data-usage={hasUsage} {...pane} onKeyDown={onKeyDown}>
        <div className="waterfall-head">
          <span>Span</span>
          {hasUsage && (
            <>
              <span className="waterfall-figure">Tokens</span>
              <span className="waterfall-figure">Cost</span>
            </>
          )}
          <span className="waterfall-figure">Duration</span>
          <Axis durationMs={durationMs} />
        </div>
        <div className="virtual waterfall-rows" style={{ height }}>
          {drawn.map(({ row, top, tabStop }) => (
            <WaterfallRow
              key={row.id}
              {...{ row, top, tabStop, hasUsage, onSelect, onOpen }}
              totalMs={durationMs}
              critical={path.get(row.id)}
              flag={evidence?.get(row.id)}
              descendants={counts.get(row.id) ?? 0}
              collapsed={collapsed.has(row.id)}
              selected={row.id === selectedId}
              onToggle={toggle}
            />
          ))}
        </div>
      </div>
      <div className="waterfall-legend">
        <span data-key="critical">Critical path</span>
        {all.some(({ call }) => call) && (
          <>
            <span data-key="queue">Queued</span>
            <span data-key="chunk">First chunk</span>
            <span data-key="background">After the reply</span>
          </>
        )}
        {plumbing.length > 0 && (
          <button type="button" className="link" onClick={() => update({ plumbing: showsPlumbing ? null : 'true' })}>
            {showsPlumbing ? 'Fold' : 'Show'} {plural(plumbing.length, 'library span')}
          </button>
        )}
      </div>
      {timeline.partial ? (
        <output className="waterfall-legend partial">This is only the start. Loading the rest…</output>
      ) : (
        <TimeSpentTable agents={timeline.agents} usage={usage} />
      )}
    </>
  );
}

/** The rows that the reader has closed. One opens again when something under it is selected. */
function useCollapsed(rows: TimelineRow[], selectedId: string | null) {
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const [seenId, setSeenId] = useState(selectedId);
  if (selectedId !== seenId) {
    setSeenId(selectedId);
    if (collapsed.size > 0) {
      const parents = new Map(rows.map(({ id, parentId }) => [id, parentId]));
      const next = new Set(collapsed);
      for (let id = parents.get(selectedId ?? ''); id; id = parents.get(id)) next.delete(id);
      setCollapsed(next);
    }
  }
  const toggle = useCallback((id: string) => {
    setCollapsed((ids) => new Set(ids.has(id) ? [...ids].filter((other) => other !== id) : [...ids, id]));
  }, []);
  return [collapsed, toggle] as const;
}
