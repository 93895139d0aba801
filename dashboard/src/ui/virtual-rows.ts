import { defaultRangeExtractor, type Range, useVirtualizer } from '@tanstack/react-virtual';
import { type KeyboardEvent, useCallback, useEffect, useEffectEvent, useRef } from 'react';
import './virtual-rows.css';

/** A shorter list is drawn whole, so that the browser's own search finds all of it. */
const DRAWN_WHOLE = 80;
const OVERSCAN_PX = 200;

interface Options<Row> {
  rows: Row[];
  /** Exact, unless the rows are measured. */
  rowPx: number;
  /** The height of a sticky header above the rows. */
  headPx?: number;
  selectedId: string | null;
  isSelectable?(row: Row): boolean;
  onSelect(row: Row): void;
}

/** Draws only the rows near a pane's window, keeps the selected one in view, and moves it with the arrow keys. */
export function useVirtualRows<Row extends { id: string }>(options: Options<Row>) {
  const { rows, rowPx, headPx = 0, selectedId, isSelectable = () => true, onSelect } = options;
  const pane = useRef<HTMLDivElement>(null);
  const selected = selectedId === null ? -1 : rows.findIndex(({ id }) => id === selectedId);
  /** The one row that takes the Tab key. It stays drawn, or it would lose the focus. */
  const tabStop = selected === -1 ? rows.findIndex(isSelectable) : selected;

  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => pane.current,
    estimateSize: () => rowPx,
    getItemKey: useCallback((index: number) => rows[index]?.id ?? index, [rows]),
    overscan: Math.ceil(OVERSCAN_PX / rowPx),
    scrollMargin: headPx,
    scrollPaddingStart: headPx,
    rangeExtractor: useCallback(
      (range: Range) => {
        if (range.count <= DRAWN_WHOLE) return Array.from({ length: range.count }, (_, index) => index);
        const near = defaultRangeExtractor(range);
        return tabStop === -1 || near.includes(tabStop) ? near : [...near, tabStop].sort((a, b) => a - b);
      },
      [tabStop],
    ),
  });

  // Keys can come faster than the selection is drawn.
  const cursor = useRef(selected);
  const reveal = useEffectEvent(() => {
    const element = pane.current;
    const item = virtualizer.measurementsCache[selected];
    if (!element || !item) return;
    const [top, bottom] = [element.scrollTop + headPx, element.scrollTop + element.clientHeight];
    const isTall = item.size > (bottom - top) / 2;
    const isNear = item.end >= top - rowPx && item.start <= bottom + rowPx;
    const isInView = isTall ? item.start < bottom - rowPx && item.end > top : item.start >= top && item.end <= bottom;
    if (!isInView) virtualizer.scrollToIndex(selected, { align: isTall ? 'start' : isNear ? 'auto' : 'center' });
    if (element.querySelector('[data-id]:focus')) {
      element.querySelector<HTMLElement>('[data-id][aria-current="true"]')?.focus({ preventScroll: true });
    }
  });
  useEffect(() => {
    cursor.current = selected;
  }, [selected]);
  const presentId = selected === -1 ? null : selectedId;
  useEffect(() => {
    if (presentId === null) return;
    // By the next frame, the rows that were just drawn have been measured.
    const frame = requestAnimationFrame(() => reveal());
    return () => cancelAnimationFrame(frame);
  }, [presentId]);

  function onKeyDown(event: KeyboardEvent) {
    const from = cursor.current === -1 ? tabStop : cursor.current;
    const destinations: Record<string, () => number> = {
      ArrowDown: () => rows.findIndex((row, index) => index > from && isSelectable(row)),
      ArrowUp: () => rows.findLastIndex((row, index) => index < from && isSelectable(row)),
      Home: () => rows.findIndex(isSelectable),
      End: () => rows.findLastIndex(isSelectable),
    };
    const index = destinations[event.key]?.();
    if (index === undefined) return;
    event.preventDefault();
    const row = rows[index];
    if (!row) return;
    cursor.current = index;
    onSelect(row);
  }

  const drawn = virtualizer
    .getVirtualItems()
    .map(({ index, start }) => ({ row: rows[index] as Row, index, top: start - headPx, tabStop: index === tabStop }));
  const { startIndex = 0, endIndex = 0 } = virtualizer.range ?? {};
  return {
    pane: { ref: pane, onKeyDown, 'data-virtual-pane': true },
    drawn,
    height: virtualizer.getTotalSize(),
    /** Whether something that runs from one row to another is near enough to be drawn. */
    isNear: (firstRow: number, lastRow: number) =>
      rows.length <= DRAWN_WHOLE ||
      (firstRow <= endIndex + OVERSCAN_PX / rowPx && lastRow >= startIndex - OVERSCAN_PX / rowPx),
    /** The ref of a row whose height varies. It needs `data-index`. */
    measure: virtualizer.measureElement,
  };
}
