import { useMemo } from 'react';
import { usePreview } from '../api/alerts';
import type { Preview, RuleSpec } from '../api/types';
import { formatCount, formatDuration, plural } from '../format/quantities';
import { PRESETS } from '../format/time-range';
import { formatDayAndMinute, formatMoment } from '../format/times';
import { Select } from '../ui/controls';
import { Loaded } from '../ui/notice';
import { Panel } from '../ui/page';
import { useUrlState } from '../ui/url-state';
import { useFirst } from '../ui/use-first';
import { usePaused } from '../ui/use-paused';
import { layOutFirings, subjectOf } from './preview-lanes';

const RANGES = (['15m', '1h', '6h', '24h', '7d'] as const).map((value) => ({ value, label: PRESETS[value].label }));

/** `rule` is undefined while it is incomplete. */
export function RulePreview({ rule }: { rule: RuleSpec | undefined }) {
  const [search, update] = useUrlState();
  const range = RANGES.find(({ value }) => value === search.get('range'))?.value ?? '24h';
  // Its name and channels have no bearing on when it fires, so changing them replays nothing.
  const condition = useMemo(() => rule && { ...rule, name: 'preview', channels: undefined, enabled: true }, [rule]);
  const paused = usePaused(condition);
  const query = usePreview(paused, range);
  const isOutdated = query.isPlaceholderData || JSON.stringify(paused) !== JSON.stringify(condition);
  return (
    <Panel
      title="Preview"
      aside={
        <Select
          label="Previewed time"
          value={range}
          options={RANGES}
          onChange={(chosen) => update({ range: chosen }, { replace: true })}
        />
      }
    >
      {rule ? (
        <div aria-busy={isOutdated}>
          <Loaded query={query}>{(preview) => <Firings preview={preview} isOutdated={isOutdated} />}</Loaded>
        </div>
      ) : (
        <p className="panel-empty">Complete the condition to see when it would have fired.</p>
      )}
    </Panel>
  );
}

function Firings({ preview, isOutdated }: { preview: Preview; isOutdated: boolean }) {
  const { from, to, total, stepMs } = preview;
  const [lanes, moreLanes] = useFirst(layOutFirings(preview), 8);
  const [firings, moreFirings] = useFirst(preview.firings.toReversed(), 4);
  const verdict =
    total === 0 ? 'It would not have fired.' : `It would have fired ${total === 1 ? 'once' : plural(total, 'time')}.`;
  return (
    <div className="preview alerts-padded">
      <p className="preview-verdict" role="status">
        {isOutdated ? 'Replaying…' : verdict}
      </p>
      {total > 0 && (
        <div className="preview-lanes">
          {lanes.map(({ name, stretches }) => (
            <div key={name} className="preview-lane">
              <bdi className="truncate" title={name}>
                {name}
              </bdi>
              <span className="preview-track" role="img" aria-label={plural(stretches.length, 'firing')}>
                {stretches.map(({ firing, left, width }) => (
                  <span
                    key={JSON.stringify([firing.labels, firing.firedAt])}
                    className="preview-stretch"
                    title={`${formatMoment(firing.firedAt)}: ${firing.summary}`}
                    style={{ left: `min(${left * 100}%, 100% - 4px)`, width: `${width * 100}%` }}
                  />
                ))}
              </span>
            </div>
          ))}
          <div className="preview-axis faint">
            <span>{formatDayAndMinute(from)}</span>
            <span>{formatDayAndMinute(to)}</span>
          </div>
        </div>
      )}
      {moreLanes}
      {total > 0 && (
        <ul className="preview-firings" aria-label="Firings">
          {firings.map(({ labels, summary, firedAt, resolvedAt }) => (
            <li key={JSON.stringify([labels, firedAt])}>
              <bdi className="alerts-strong">{subjectOf(labels)}</bdi>{' '}
              <span className="faint">
                {formatMoment(firedAt)},{' '}
                {resolvedAt ? `for ${formatDuration(Date.parse(resolvedAt) - Date.parse(firedAt))}` : 'and still'}
              </span>
              <p className="prose">{summary}</p>
            </li>
          ))}
        </ul>
      )}
      {moreFirings}
      <p className="form-hint">
        Replayed over {formatDuration(Date.parse(to) - Date.parse(from))} of stored history, every{' '}
        {formatDuration(stepMs)}, before silences and inhibition.
        {total > preview.firings.length && ` Only the first ${formatCount(preview.firings.length)} are shown.`}
      </p>
    </div>
  );
}
