import type { Marks } from './marks';
import type { Plot } from './plots';

/** Each is drawn from its centre. */
const SHAPES = {
  diamond: 'm0 -4.5l4.5 4.5l-4.5 4.5l-4.5 -4.5z',
  triangle: 'm0 -4l4.5 8h-9z',
  square: 'm-3.5 -3.5h7v7h-7z',
  cross: 'm0 -1.7l2.8 -2.8l1.7 1.7l-2.8 2.8l2.8 2.8l-1.7 1.7l-2.8 -2.8l-2.8 2.8l-1.7 -1.7l2.8 -2.8l-2.8 -2.8l1.7 -1.7z',
};

export const markPath = (shape: Marks['shape'], x: number, y: number) => `M${x} ${y}${SHAPES[shape]}`;

export function MarkSwatch({ marks }: { marks: Pick<Marks, 'shape' | 'color'> }) {
  return (
    <svg className="chart-swatch" width={9} height={9} aria-hidden="true">
      <path d={markPath(marks.shape, 4.5, 4.5)} fill={marks.color} />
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
