import { formatDuration } from '../format/quantities';
import { Select } from '../ui/controls';
import { useUrlState } from '../ui/url-state';

interface DurationBounds {
  minDurationMs: number | null;
  maxDurationMs: number | null;
}

const PRESETS: DurationBounds[] = [
  { minDurationMs: null, maxDurationMs: null },
  ...[100, 1000, 5000, 30_000, 60_000, 600_000].map((minDurationMs) => ({ minDurationMs, maxDurationMs: null })),
  ...[100, 1000, 5000].map((maxDurationMs) => ({ minDurationMs: null, maxDurationMs })),
];

export function readDuration(search: URLSearchParams): DurationBounds {
  const read = (name: string) => {
    const ms = Number(search.get(name));
    return ms > 0 && Number.isFinite(ms) ? ms : null;
  };
  return { minDurationMs: read('minDurationMs'), maxDurationMs: read('maxDurationMs') };
}

function optionOf({ minDurationMs: min, maxDurationMs: max }: DurationBounds) {
  const value = `${min ?? ''}:${max ?? ''}`;
  if (min && max) return { value, label: `${formatDuration(min)} to ${formatDuration(max)}` };
  if (min) return { value, label: `At least ${formatDuration(min)}` };
  return { value, label: max ? `At most ${formatDuration(max)}` : 'Any duration' };
}

/** The presets, and whatever other bounds the URL holds. */
export function DurationSelect() {
  const [search, update] = useUrlState();
  const chosen = optionOf(readDuration(search));
  const presets = PRESETS.map(optionOf);
  return (
    <Select
      label="Duration"
      value={chosen.value}
      options={presets.some(({ value }) => value === chosen.value) ? presets : [chosen, ...presets]}
      onChange={(value) => {
        const [minDurationMs = null, maxDurationMs = null] = value.split(':');
        update({ minDurationMs, maxDurationMs, cursor: null });
      }}
    />
  );
}
