import { useLayoutEffect, useRef, useState } from 'react';
import type { Graph } from './graph';
import { type Layout, layOut, stillFits } from './layout';

/** Coarse, so that a scroll bar that comes or goes does not rearrange the map. */
const WIDTH_STEP = 40;

/** A layout for the width of `frame`. It changes only when it must, and never while `held`. */
export function useLayout(graph: Graph, compact: boolean, held: boolean) {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const [kept, setKept] = useState<{ graph: Graph; width: number; compact: boolean; layout: Layout } | null>(null);

  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    const measure = () => setWidth(Math.floor(element.offsetWidth / WIDTH_STEP) * WIDTH_STEP);
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);

  const serves = kept?.width === width && (held || (kept.compact === compact && stillFits(kept.graph, graph)));
  if (width > 0 && !serves) setKept({ graph, width, compact, layout: layOut(graph, width, compact) });
  return { frame, width, layout: kept?.layout, compact: kept?.compact ?? compact };
}
