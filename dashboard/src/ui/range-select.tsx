import { PRESETS, type TimeRange } from '../format/time-range';
import { formatMoment } from '../format/times';
import { Select } from './controls';
import { useUrlState } from './url-state';

const presets = Object.entries(PRESETS).map(([value, { label }]) => ({ value, label }));

export function RangeSelect({ range }: { range: TimeRange }) {
  const [, update] = useUrlState();
  const fixed =
    typeof range === 'string' ? [] : [{ value: '', label: `${formatMoment(range.from)} – ${formatMoment(range.to)}` }];
  return (
    <Select
      label="Time range"
      value={typeof range === 'string' ? range : ''}
      options={[...fixed, ...presets]}
      onChange={(preset) => update({ range: preset, from: null, to: null, cursor: null })}
    />
  );
}
