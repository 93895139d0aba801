import { SearchX, Undo2 } from 'lucide-react';
import { Link } from 'react-router';
import { useChannels, useDeleteRule, useRules, useSaveRule } from '../api/alerts';
import type { Rule } from '../api/types';
import { paths } from '../shell/paths';
import { Switch } from '../ui/form';
import { Loaded, Notice, Refusal } from '../ui/notice';
import { Panel } from '../ui/page';
import { type Column, Table } from '../ui/table';
import { useUrlState } from '../ui/url-state';
import { SeverityBadge } from './labels';
import { RuleEditor } from './rule-editor';
import { describeCondition, describeScope, describeSource, isAsDefault, specOf } from './rule-wording';

function RuleSwitch({ rule }: { rule: Rule }) {
  const saving = useSaveRule();
  const deleting = useDeleteRule(rule.name);
  const isOn = rule.enabled !== false;
  const isPending = saving.isPending || deleting.isPending;
  function turn(on: boolean) {
    if (isPending) return;
    const spec = { ...specOf(rule), enabled: on && undefined };
    // A default that is turned back on follows later versions of a2ascope again.
    if (isAsDefault(spec)) deleting.mutate();
    else saving.mutate(spec);
  }
  return (
    <>
      <Switch label={rule.name} value={isOn} disabled={rule.source === 'configuration'} onChange={turn} />
      <Refusal error={saving.error} onDismiss={saving.reset} />
      <Refusal error={deleting.error} onDismiss={deleting.reset} />
    </>
  );
}

const columns: Column<Rule>[] = [
  {
    header: 'State',
    width: 86,
    cell: (rule) => (
      <span className="row-action rule-switch">
        <RuleSwitch rule={rule} />
      </span>
    ),
  },
  {
    header: 'Rule',
    cell: (rule) => (
      <Link
        className="row-link truncate"
        to={paths.alerts({ view: 'rules', rule: rule.name })}
        title={describeCondition(rule)}
      >
        {rule.name} <span className="section-note">{describeCondition(rule)}</span>
      </Link>
    ),
  },
  { header: 'Watches', width: 170, optional: true, cell: (rule) => <bdi>{describeScope(rule)}</bdi> },
  {
    header: 'Severity',
    width: 104,
    cell: ({ severity = 'warning', enabled }) => <SeverityBadge severity={severity} quiet={enabled === false} />,
  },
  { header: 'Channels', width: 130, optional: true, cell: ({ channels }) => channels?.join(', ') ?? 'All' },
  { header: 'Source', width: 150, optional: true, cell: describeSource },
];

export function Rules() {
  const [search, update] = useUrlState();
  const channels = useChannels().data?.items.map(({ name }) => name) ?? [];
  const name = search.get('rule');
  const close = () => update({ rule: null, new: null, range: null });
  return (
    <Loaded query={useRules()}>
      {({ items }) => {
        const rule = items.find((item) => item.name === name);
        if (rule || search.has('new')) {
          const names = items.map((item) => item.name);
          return <RuleEditor key={name} rule={rule} names={names} channels={channels} onDone={close} />;
        }
        return (
          <Panel>
            {name ? (
              <Notice icon={SearchX} title="No rule has this name">
                <p>It may have been deleted.</p>
                <button type="button" className="button" onClick={close}>
                  <Undo2 />
                  Back to the rules
                </button>
              </Notice>
            ) : (
              <Table label="Rules" columns={columns} rows={items} keyOf={(item) => item.name} />
            )}
          </Panel>
        );
      }}
    </Loaded>
  );
}
