import { Plus, X } from 'lucide-react';
import { type FormEvent, useState } from 'react';
import { fits } from '../../../collector/src/model/patterns';
import { useAddSilence, useRules } from '../api/alerts';
import { useAgents } from '../api/queries';
import type { Alert, Matcher } from '../api/types';
import { KIND_TITLES } from '../findings/kinds';
import { plural } from '../format/quantities';
import { Segments, Select } from '../ui/controls';
import { Dialog } from '../ui/dialog';
import { FormError, TextInput } from '../ui/form';
import { SEVERITIES } from './labels';

const LABELS = [
  { value: 'alertname', label: 'Rule' },
  { value: 'agent', label: 'Agent' },
  { value: 'caller', label: 'Caller' },
  { value: 'kind', label: 'Kind' },
  { value: 'severity', label: 'Severity' },
] as const;

const OPERATORS = [
  { value: '=', label: 'is' },
  { value: '!=', label: 'is not' },
];

const LENGTHS = [
  ...['1h', '4h', '1d', '7d'].map((value) => ({ value, label: value })),
  { value: 'custom', label: 'Set times' },
];

/** The API's limit. */
const MAX_MATCHERS = 20;

type Row = Matcher & { key: number };

function matchersFor(alert: Alert | undefined): Row[] {
  if (!alert) return [{ key: 0, label: 'agent', value: '' }];
  return LABELS.flatMap(({ value: label }, key) => {
    const value = alert.labels[label];
    return value === undefined || label === 'severity' ? [] : { key, label, value };
  });
}

interface SilenceDialogProps {
  /** The one to start from. */
  alert: Alert | undefined;
  current: Alert[];
  onClose(): void;
}

export function SilenceDialog({ alert, current, onClose }: SilenceDialogProps) {
  const [rows, setRows] = useState(() => matchersFor(alert));
  const [length, setLength] = useState('4h');
  const [start, setStart] = useState('');
  const [end, setEnd] = useState('');
  const [reason, setReason] = useState('');
  const [submitted, setSubmitted] = useState(false);
  const adding = useAddSilence();

  const isCustom = length === 'custom';
  const endsInTime = !isCustom || Date.parse(end) > Math.max(Date.now(), Date.parse(start) || 0);
  const matched = current.filter(({ labels }) =>
    rows.every(({ label, value, negate = false }) => fits(labels[label] ?? '', value) !== negate),
  );

  function submit(event: FormEvent) {
    event.preventDefault();
    setSubmitted(true);
    if (!reason.trim() || !endsInTime || rows.some(({ value }) => !value)) return;
    const exact = (local: string) => (local ? new Date(local).toISOString() : undefined);
    const times = isCustom ? { startsAt: exact(start), endsAt: exact(end) } : { duration: length };
    const matchers = rows.map(({ key, ...matcher }) => matcher);
    adding.mutate({ matchers, reason: reason.trim(), ...times }, { onSuccess: onClose });
  }

  return (
    <Dialog title="New silence" onClose={onClose}>
      <form className="form" onSubmit={submit}>
        <fieldset className="form-group">
          <legend className="form-legend">Stop the pages of alerts whose</legend>
          <Matchers rows={rows} showsProblems={submitted} onChange={setRows} />
          <p className="form-hint form-wide" role="status">
            All must match, and * matches anything. This matches {plural(matched.length, 'alert')} now
            {matched.length > 0 && ': '}
            <bdi>
              {matched
                .slice(0, 3)
                .map(({ title }) => title)
                .join('; ')}
            </bdi>
            {matched.length > 3 && `; and ${matched.length - 3} more`}.
          </p>
        </fieldset>
        <div className="form-group">
          <div className="form-wide toolbar">
            <span className="form-label">For</span>
            <Segments label="Length" value={length} options={LENGTHS} onChange={setLength} />
          </div>
          {isCustom && (
            <div className="form-wide silence-times">
              <TextInput
                type="datetime-local"
                label="Start"
                hint="Now, if left empty"
                value={start}
                onChange={setStart}
              />
              <TextInput
                type="datetime-local"
                label="End"
                value={end}
                error={submitted && !endsInTime ? 'Give a time in the future, after the start' : undefined}
                onChange={setEnd}
              />
            </div>
          )}
        </div>
        <TextInput
          label="Reason"
          autoFocus={alert !== undefined}
          value={reason}
          error={submitted && !reason.trim() ? 'Say why, for whoever finds this silence' : undefined}
          onChange={setReason}
        />
        <FormError error={adding.error} />
        <div className="toolbar form-actions">
          <button type="button" className="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" className="button button-primary" disabled={adding.isPending}>
            Add the silence
          </button>
        </div>
      </form>
    </Dialog>
  );
}

function Matchers({
  rows,
  showsProblems,
  onChange,
}: {
  rows: Row[];
  showsProblems: boolean;
  onChange(rows: Row[]): void;
}) {
  const agents = useAgents().data?.items.map(({ name }) => name);
  const suggestions = {
    alertname: useRules().data?.items.map(({ name }) => name),
    agent: agents,
    caller: agents,
    kind: Object.keys(KIND_TITLES),
    severity: SEVERITIES,
  };
  const add = () => onChange([...rows, { key: (rows.at(-1)?.key ?? 0) + 1, label: 'agent', value: '' }]);
  return (
    <div className="form-wide section">
      {rows.map((row, index) => {
        const change = (changes: Partial<Row>) => onChange(rows.with(index, { ...row, ...changes }));
        return (
          <div key={row.key} className="matcher">
            <Select
              label={`Label ${index + 1}`}
              value={row.label}
              options={LABELS}
              onChange={(label) => change({ label })}
            />
            <Select
              label={`Operator ${index + 1}`}
              value={row.negate ? '!=' : '='}
              options={OPERATORS}
              onChange={(operator) => change({ negate: operator === '!=' })}
            />
            <TextInput
              unlabelled
              label={`Value ${index + 1}`}
              value={row.value}
              suggestions={suggestions[row.label]}
              error={showsProblems && !row.value ? 'Give a value, or *' : undefined}
              onChange={(value) => change({ value })}
            />
            {rows.length > 1 && (
              <button
                type="button"
                className="icon-button"
                aria-label={`Remove matcher ${index + 1}`}
                onClick={() => onChange(rows.toSpliced(index, 1))}
              >
                <X />
              </button>
            )}
          </div>
        );
      })}
      {rows.length < MAX_MATCHERS && (
        <div>
          <button type="button" className="quiet-button" onClick={add}>
            <Plus />
            Add a matcher
          </button>
        </div>
      )}
    </div>
  );
}
