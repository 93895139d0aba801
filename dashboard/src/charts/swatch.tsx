import type { Plot } from './plots';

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
