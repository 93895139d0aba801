import { ArrowRight, LoaderCircle, Zap } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import { useSetOffFault } from '../api/actions';
import { useDemoFaults, useFindings } from '../api/queries';
import type { DemoFault, FindingGroup } from '../api/types';
import { toneOfFinding } from '../findings/labels';
import { paths } from '../shell/paths';
import { Age, Elapsed } from '../ui/clock';
import { Refusal } from '../ui/notice';
import { Panel } from '../ui/page';
import './demo-panel.css';

/** These faults last for as long as their finding is open, and cannot be set off again meanwhile. */
const LASTING = ['deadlock', 'agent-down'];

/** Lets a visitor to the demo cause each fault. Elsewhere the collector lists none, and this draws nothing. */
export function DemoPanel() {
  const faults = useDemoFaults().data?.items ?? [];
  return faults.length > 0 && <Faults faults={faults} />;
}

function Faults({ faults }: { faults: DemoFault[] }) {
  const groups = useFindings({ muted: true, imported: false, limit: 200 }).data?.items;
  return (
    <Panel
      title="Set off a fault"
      aside={<span className="faint truncate">Real agents run into it. a2ascope sees only their traffic.</span>}
    >
      <ul className="demo-faults">
        {faults.map((fault) => (
          <Fault key={fault.id} fault={fault} groups={groups?.filter(({ kind }) => kind === fault.id)} />
        ))}
      </ul>
    </Panel>
  );
}

/** A fault's id is the kind of finding that it leads to, so its diagnosis is the next finding of that kind. */
function Fault({ fault, groups }: { fault: DemoFault; groups?: FindingGroup[] }) {
  const settingOff = useSetOffFault(fault.id);
  const [attempt, setAttempt] = useState<{ at: string; countBefore: number } | null>(null);
  const count = groups?.reduce((sum, group) => sum + group.count, 0) ?? 0;
  const latest = groups?.toSorted((a, b) => b.lastAt.localeCompare(a.lastAt))[0];
  const watching = attempt !== null && count <= attempt.countBefore && !settingOff.error;
  const underWay = latest?.status === 'open' && LASTING.includes(fault.id);

  function setOff() {
    setAttempt({ at: new Date().toISOString(), countBefore: count });
    settingOff.mutate();
  }

  function dismiss() {
    setAttempt(null);
    settingOff.reset();
  }

  return (
    <li className="demo-fault" aria-label={fault.title}>
      <button type="button" className="button" disabled={!groups || watching || underWay} onClick={setOff}>
        <Zap />
        <span className="truncate">{fault.title}</span>
      </button>
      <p className="demo-fault-description">{fault.description}</p>
      <p className="demo-fault-state">
        {watching ? (
          <>
            <LoaderCircle className="demo-fault-spinner" />
            Watching for <Elapsed since={attempt.at} />
          </>
        ) : (
          latest && <DiagnosisLink finding={latest} />
        )}
      </p>
      <Refusal error={settingOff.error} onDismiss={dismiss} />
    </li>
  );
}

function DiagnosisLink({ finding }: { finding: FindingGroup }) {
  const conversationId = finding.evidence[0]?.conversationId;
  return (
    <Link
      className="demo-fault-link"
      data-tone={toneOfFinding(finding)}
      title={finding.summary}
      to={conversationId ? paths.conversation(conversationId) : paths.finding(finding.id)}
    >
      <span className="truncate">
        Diagnosed <Age at={finding.lastAt} />
      </span>
      <ArrowRight />
    </Link>
  );
}
