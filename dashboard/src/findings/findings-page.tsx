import { BellOff, CircleCheck, SearchX } from 'lucide-react';
import { Link } from 'react-router';
import { AgentSelect } from '../agents/agent-select';
import { useFindings } from '../api/queries';
import { readRange } from '../format/time-range';
import { CsvLink } from '../sharing/buttons';
import { paths } from '../shell/paths';
import { Segments, Select } from '../ui/controls';
import { FilterToggle, readToggle } from '../ui/filter-toggle';
import { Loaded, Notice } from '../ui/notice';
import { Page, Panel } from '../ui/page';
import { Pager } from '../ui/pager';
import { RangeSelect } from '../ui/range-select';
import { type UrlChanges, useUrlState } from '../ui/url-state';
import { FindingTable } from './finding-table';
import { KIND_OPTIONS, readKind } from './kinds';
import { Mutes } from './mutes';

const STATUSES = [
  { value: '', label: 'Open and resolved' },
  { value: 'open', label: 'Open' },
  { value: 'resolved', label: 'Resolved' },
  { value: 'withdrawn', label: 'Withdrawn' },
];

export function FindingsPage() {
  const [search, update] = useUrlState();
  const range = readRange(search, 'all');
  const filters = {
    status: STATUSES.find(({ value }) => value === search.get('status'))?.value ?? '',
    kind: readKind(search.get('kind')),
    agent: search.get('agent') ?? '',
    cursor: search.get('cursor'),
  };
  const muted = readToggle(search, 'muted');
  const filtered = range !== 'all' || Object.values(filters).some(Boolean);
  const findings = useFindings({ ...filters, muted }, range);
  const filter = (changes: UrlChanges) => update({ ...changes, cursor: null });

  return (
    <Page title="Findings" actions={<CsvLink list="findings" filters={{ ...filters, muted }} range={range} />}>
      <search className="toolbar">
        <Segments label="Status" value={filters.status} options={STATUSES} onChange={(status) => filter({ status })} />
        <Select
          label="Kind"
          value={filters.kind}
          options={[{ value: '', label: 'Any kind' }, ...KIND_OPTIONS]}
          onChange={(kind) => filter({ kind })}
        />
        <AgentSelect value={filters.agent} onChange={(agent) => filter({ agent })} />
        <FilterToggle name="muted">
          <BellOff />
          Include muted
        </FilterToggle>
        <RangeSelect range={range} />
      </search>
      <Panel>
        <Loaded query={findings}>
          {({ items }) => {
            if (items.length > 0) return <FindingTable groups={items} outdated={findings.isPlaceholderData} />;
            if (!filtered) {
              return (
                <Notice icon={CircleCheck} title="No fault has been found">
                  <p>
                    A deadlock, a crash, a bad card or a failed task appears here by itself, with its culprit and a fix.
                  </p>
                </Notice>
              );
            }
            return (
              <Notice icon={SearchX} title="No finding matches">
                <p>Try another status, or a longer time range.</p>
                <Link className="button" to={paths.findings()}>
                  Clear filters
                </Link>
              </Notice>
            );
          }}
        </Loaded>
      </Panel>
      <Pager next={findings.data?.next ?? null} />
      <Mutes />
    </Page>
  );
}
