import type { CSSProperties } from 'react';
import { formatDuration } from '../format/quantities';
import type { Stretch } from './critical-path';
import { tickGap } from './waterfall-layout';
import './waterfall.css';

/** A label that began past this share of the axis would not fit. */
const LAST_LABEL = 0.88;

const percent = (ms: number, totalMs: number) => `${(100 * ms) / (totalMs || 1)}%`;

export const placed = ({ offsetMs, durationMs }: Stretch, totalMs: number): CSSProperties => ({
  left: percent(offsetMs, totalMs),
  width: percent(durationMs, totalMs),
});

/** Spaces the grid lines of every track inside an element. */
export const axisStyle = (durationMs: number) =>
  ({ '--tick': percent(tickGap(durationMs), durationMs) }) as CSSProperties;

export function Axis({ durationMs }: { durationMs: number }) {
  const gap = tickGap(durationMs);
  const ticks = Array.from({ length: Math.floor((LAST_LABEL * durationMs) / gap) + 1 }, (_, index) => index * gap);
  return (
    <span className="waterfall-ticks" aria-hidden="true">
      {ticks.map((ms) => (
        <span key={ms} className="truncate" style={placed({ offsetMs: ms, durationMs: gap }, durationMs)}>
          {ms === 0 ? '0' : formatDuration(ms)}
        </span>
      ))}
    </span>
  );
}
