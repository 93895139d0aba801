import type { Plot } from './plots';

/** A diamond around a point. */
export const markPath = (x: number, y: number) => `M${x} ${y - 4.5}l4.5 4.5l-4.5 4.5l-4.5 -4.5z`;

export function MarkSwatch({ plot }: { plot: Plot }) {
  return (
    <svg className="chart-swatch" width={9} height={9} aria-hidden="true">
      <path d={markPath(4.5, 4.5)} fill={plot.color} />
    </svg>
  );
}

export function Swatch({ plot, line }: { plot: Plot; line: boolean }) {
  return (
    <svg className="chart-swatch" width={line ? 16 : 8} height={8} aria-hidden="true">
      {line ? (
        <path d="M0 4h16" stroke={plot.color} strokeWidth={2} strokeDasharray={plot.dash} />
      ) : (
        <rect width={8} height={8} rx={2} fill={plot.color} />
      )}
    </svg>
  );
}
