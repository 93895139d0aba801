import type { ComponentProps } from 'react';
import { useAgents } from '../api/queries';
import { KIND_OPTIONS } from '../findings/kinds';
import { Checkbox, Checkboxes, SelectInput, TextInput } from '../ui/form';
import { SEVERITIES } from './labels';
import { type Draft, type Problems, type TextKey, takes } from './rule-draft';
import { RULE_TYPES } from './rule-wording';

const TYPE_OPTIONS = Object.entries(RULE_TYPES).map(([value, { label }]) => ({ value: value as Draft['type'], label }));

const SEVERITY_OPTIONS = SEVERITIES.map((value) => ({ value, label: value }));

const NO_DATA_OPTIONS = [
  { value: 'ok', label: 'It does not hold' },
  { value: 'fire', label: 'It holds' },
  { value: 'keep', label: 'It stays as it is' },
] as const;

const ABOVE_HINTS: Partial<Record<Draft['type'], string>> = {
  error_rate: 'In percent',
  latency: 'A duration, such as 2s',
  cost: 'In US dollars',
};

interface RuleFieldsProps {
  draft: Draft;
  problems: Problems;
  isNew: boolean;
  channels: string[];
  onChange(changes: Partial<Draft>): void;
}

export function RuleFields({ draft, problems, isNew, channels, onChange }: RuleFieldsProps) {
  const agents = useAgents().data?.items.map(({ name }) => name);
  const text = (key: TextKey, label: string, props: Partial<ComponentProps<typeof TextInput>>) =>
    takes(draft.type, key) && (
      <TextInput
        label={label}
        value={draft[key]}
        error={problems[key]}
        onChange={(value) => onChange({ [key]: value })}
        {...props}
      />
    );
  const flag = (key: 'enabled' | 'urgent' | 'include_suspected', label: string) =>
    takes(draft.type, key) && (
      <div className="form-wide">
        <Checkbox isSelected={draft[key]} onChange={(value) => onChange({ [key]: value })}>
          {label}
        </Checkbox>
      </div>
    );
  // One that has left the configuration is still offered, so that it can be unticked.
  const routes = [...new Set([...channels, ...draft.channels])].map((value) => ({ value, label: value }));

  return (
    <>
      <div className="form-group">
        {text('name', 'Name', { readOnly: !isNew, autoFocus: isNew })}
        {text('agent', 'Agent', { placeholder: '*', hint: 'A name; * matches anything', suggestions: agents })}
        {text('caller', 'Caller', { hint: 'Watches each matching pair by itself', suggestions: agents })}
      </div>
      <fieldset className="form-group">
        <legend className="form-legend">Condition</legend>
        <SelectInput
          label="Type"
          hint={RULE_TYPES[draft.type].hint}
          value={draft.type}
          options={TYPE_OPTIONS}
          onChange={(type) => onChange({ type, above: '', below: '' })}
        />
        {text('percentile', 'Percentile', { placeholder: '95' })}
        {text('above', 'Above', { hint: ABOVE_HINTS[draft.type] })}
        {text('below', 'Below', {})}
        {text('window', 'Window', { placeholder: '5m', hint: 'From 10s to 31d' })}
        {text('all_of_last', 'Or all of the last', { hint: 'For a quiet agent: this many sends failed in a row' })}
        {text('min_calls', 'Minimum calls', { placeholder: '0', hint: 'With fewer, there is no data' })}
        <SelectInput
          label="With no data"
          value={draft.no_data}
          options={NO_DATA_OPTIONS}
          onChange={(choice) => onChange({ no_data: choice })}
        />
        {takes(draft.type, 'kinds') && (
          <Checkboxes
            label="Kinds"
            hint="With none ticked, every kind counts"
            value={draft.kinds}
            options={KIND_OPTIONS}
            onChange={(kinds) => onChange({ kinds })}
          />
        )}
        {flag('include_suspected', 'Count findings that are only suspected')}
      </fieldset>
      <fieldset className="form-group">
        <legend className="form-legend">Paging</legend>
        <SelectInput
          label="Severity"
          value={draft.severity}
          options={SEVERITY_OPTIONS}
          onChange={(severity) => onChange({ severity })}
        />
        {text('for', 'Pending for', { placeholder: '0', hint: 'How long it must hold before it fires' })}
        {text('keep_firing_for', 'Keep firing for', { placeholder: '1m', hint: 'After it last held' })}
        {routes.length > 0 && (
          <Checkboxes
            label="Channels"
            hint="With none ticked, every channel is told"
            value={draft.channels}
            error={problems.channels}
            options={routes}
            onChange={(chosen) => onChange({ channels: chosen })}
          />
        )}
        {flag('urgent', 'Urgent: page at once, without waiting for a group')}
        {flag('enabled', 'Enabled')}
      </fieldset>
    </>
  );
}
