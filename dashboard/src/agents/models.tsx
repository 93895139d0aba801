import type { ModelUsage } from '../api/agent-queries';
import type { Agent } from '../api/types';
import { formatCount } from '../format/quantities';
import { formatCost, formatTokens } from '../format/usage';
import { Panel } from '../ui/page';
import { type Column, Table } from '../ui/table';
import './agents.css';

const counted = (
  header: string,
  field: 'modelCalls' | `${'input' | 'cached' | 'output'}Tokens`,
): Column<ModelUsage> => ({
  header,
  width: 104,
  numeric: true,
  optional: true,
  cell: (row) => formatCount(row[field]),
});

const columns: Column<ModelUsage>[] = [
  {
    header: 'Model',
    cell: ({ model, provider }) => (
      <span title={model ?? undefined}>
        <bdi>{model ?? 'Unnamed model'}</bdi> <span className="faint">{provider}</span>
      </span>
    ),
  },
  counted('Calls', 'modelCalls'),
  counted('Input', 'inputTokens'),
  counted('Of it cached', 'cachedTokens'),
  counted('Output', 'outputTokens'),
  { header: 'Tokens', width: 110, numeric: true, cell: formatTokens },
  { header: 'Cost', width: 124, numeric: true, cell: formatCost },
];

export function Models({ agent: { usage, usageByModel } }: { agent: Agent }) {
  const title = 'Tokens and cost by model';
  if (usageByModel.length === 0) {
    return <Panel title={title} aside={<span className="faint truncate">No model call in this time range</span>} />;
  }
  return (
    <Panel title={title} aside={<span className="faint truncate">{formatCost(usage)} in all</span>}>
      <Table label="Models" columns={columns} rows={usageByModel} keyOf={(row) => `${row.provider}/${row.model}`} />
      {usage.unpricedTokens > 0 && (
        <p className="panel-note">
          {formatCount(usage.unpricedTokens)} tokens have no known price. Give one under <code>prices</code> in{' '}
          <code>a2ascope.yaml</code>.
        </p>
      )}
    </Panel>
  );
}
