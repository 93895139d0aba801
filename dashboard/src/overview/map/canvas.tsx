import { useId, useState } from 'react';
import { rangeParams, type TimeRange } from '../../format/time-range';
import { paths } from '../../shell/paths';
import { useUrlState } from '../../ui/url-state';
import { curveOf } from './curves';
import type { Graph, MapEdge } from './graph';
import { EdgeLabel, NodeBox } from './parts';
import { useLayout } from './use-layout';

/** Smaller than this, names are too hard to read, and the map scrolls instead. */
const MIN_SCALE = 0.75;

const LOOKS = ['calls', 'errors', 'waiting', 'ring'] as const;

function lookOf({ inRing, wait, stats }: MapEdge): (typeof LOOKS)[number] {
  if (inRing) return 'ring';
  if (wait) return 'waiting';
  return stats?.errors ? 'errors' : 'calls';
}

const thicknessOf = ({ stats }: MapEdge) => Math.min(3.5, 1 + Math.log10(1 + (stats?.calls ?? 0)) / 2);

interface CanvasProps {
  graph: Graph;
  crowded: boolean;
  focus: string;
  range: TimeRange;
}

export function Canvas({ graph, crowded, focus, range }: CanvasProps) {
  const [search] = useUrlState();
  const arrow = useId();
  const [held, setHeld] = useState(false);
  const [pointedId, setPointedId] = useState<string | null>(null);
  const { frame, width, layout, compact } = useLayout(graph, crowded, held);

  const pointed = graph.nodes.find(({ id }) => id === pointedId)?.id;
  const isPointed = ({ from, to }: MapEdge) => from === pointed || to === pointed;
  const near = new Set([pointed, ...graph.edges.filter(isPointed).flatMap(({ from, to }) => [from, to])]);
  const drawn = graph.edges
    .flatMap((edge) => {
      const curve = layout && curveOf(layout, edge);
      return curve ? [{ edge, look: lookOf(edge), ...curve }] : [];
    })
    // Trouble, and what is pointed at, are drawn last and so on top.
    .sort(
      (a, b) => Number(isPointed(a.edge)) - Number(isPointed(b.edge)) || LOOKS.indexOf(a.look) - LOOKS.indexOf(b.look),
    );

  function destinationOf(name: string): string {
    if (!compact || name === focus) return paths.agent(name, rangeParams(range));
    return `?${new URLSearchParams({ ...Object.fromEntries(search), focus: name })}`;
  }

  return (
    <div
      ref={frame}
      className="map-frame"
      data-compact={compact}
      // A finger never leaves, so only a mouse holds the map still.
      onPointerEnter={(event) => setHeld(event.pointerType === 'mouse')}
      onPointerLeave={() => setHeld(false)}
    >
      {layout && (
        <div
          className="map-canvas"
          style={{
            width: layout.width,
            height: layout.height,
            zoom: Math.max(MIN_SCALE, Math.min(1, width / layout.width)),
          }}
        >
          <svg className="map-edges" width={layout.width} height={layout.height} aria-hidden="true">
            {LOOKS.map((look) => (
              <marker
                key={look}
                id={arrow + look}
                data-look={look}
                markerUnits="userSpaceOnUse"
                markerWidth={8}
                markerHeight={8}
                refX={7}
                refY={4}
                orient="auto"
              >
                <path d="M0 0L8 4L0 8z" fill="currentcolor" />
              </marker>
            ))}
            {drawn.map(({ edge, look, path }) => (
              <path
                key={edge.id}
                className="map-edge"
                d={path}
                data-look={look}
                data-pointed={isPointed(edge)}
                data-dimmed={pointed !== undefined && !isPointed(edge)}
                strokeWidth={edge.inRing ? 3 : thicknessOf(edge)}
                markerEnd={`url(#${arrow}${look})`}
              />
            ))}
          </svg>
          {graph.nodes.map((node) => {
            const box = layout.boxes.get(node.id);
            if (!box) return null;
            return (
              <NodeBox
                key={node.id}
                node={node}
                box={box}
                to={destinationOf(node.name ?? '')}
                dimmed={compact && pointed !== undefined && !near.has(node.id)}
                compact={compact}
                onPoint={setPointedId}
              />
            );
          })}
          {!compact && drawn.map(({ edge, label }) => <EdgeLabel key={edge.id} edge={edge} at={label} range={range} />)}
        </div>
      )}
    </div>
  );
}
