import { Bell, BellOff } from 'lucide-react';
import { useSetMuted } from '../api/actions';
import { useMutes } from '../api/queries';
import type { Mute, MuteTarget } from '../api/types';
import { AgentName } from '../ui/agent-name';
import { Refusal } from '../ui/notice';
import { Panel } from '../ui/page';
import { type Column, Table } from '../ui/table';
import { KIND_TITLES } from './kinds';

/** Mutes or unmutes a kind for an agent. `compact` leaves only the icon. */
export function MuteButton({ muted, compact, ...target }: MuteTarget & { muted: boolean; compact?: boolean }) {
  const muting = useSetMuted(target);
  const verb = muted ? 'Unmute' : 'Mute';
  const label = `${verb} ${KIND_TITLES[target.kind]} for ${target.agent}`;
  return (
    <>
      <button
        type="button"
        className={compact ? 'icon-button row-action' : 'quiet-button'}
        title={label}
        aria-label={label}
        disabled={muting.isPending}
        onClick={() => muting.mutate(!muted)}
      >
        {muted ? <Bell /> : <BellOff />}
        {!compact && verb}
      </button>
      <Refusal error={muting.error} onDismiss={muting.reset} />
    </>
  );
}

const columns: Column<Mute>[] = [
  { header: 'Kind', cell: ({ kind }) => KIND_TITLES[kind] },
  { header: 'Agent', cell: ({ agent }) => <AgentName name={agent} /> },
  {
    header: 'Action',
    unlabelled: true,
    numeric: true,
    width: 180,
    cell: ({ kind, agent, source }) =>
      source === 'api' ? (
        <MuteButton kind={kind} agent={agent} muted />
      ) : (
        <span className="faint">Set in the configuration</span>
      ),
  },
];

export function Mutes() {
  const mutes = useMutes().data?.items ?? [];
  if (mutes.length === 0) return null;
  return (
    <Panel
      title="Muted"
      aside={<span className="faint truncate">Still recorded, but left out of lists and counts</span>}
    >
      <Table
        label="Mutes"
        columns={columns}
        rows={mutes}
        keyOf={({ kind, agent, source }) => `${source} ${kind} ${agent}`}
      />
    </Panel>
  );
}
