import { useAgents } from '../api/queries';
import { Select } from '../ui/controls';

export function AgentSelect({ value, onChange }: { value: string; onChange(name: string): void }) {
  const known = useAgents().data?.items.map((agent) => agent.name) ?? [];
  const names = [...new Set([...known, value])].filter(Boolean).sort();
  return (
    <Select
      label="Agent"
      value={value}
      options={[{ value: '', label: 'Any agent' }, ...names.map((name) => ({ value: name, label: name }))]}
      onChange={onChange}
    />
  );
}
