import { CornerDownRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Finding } from '../api/types';
import { formatDuration } from '../format/quantities';
import { paths } from '../shell/paths';
import { AgentName } from '../ui/agent-name';
import { Badge } from '../ui/badges';
import { Age } from '../ui/clock';
import { Disclosure } from '../ui/content';
import { BreakDeadlock } from './break-deadlock';
import type { Cause } from './causes';
import { KIND_TITLES } from './kinds';
import { FindingStatus, toneOfFinding } from './labels';
import { MuteButton } from './mutes';
import { Ring } from './ring';
import './diagnosis.css';

interface DiagnosisProps extends Cause {
  /** Each page leads to the evidence in its own way. */
  evidence?(finding: Finding): ReactNode;
  /** False on the finding's own page. */
  linked?: boolean;
}

/** What happened, who is to blame and what to do. */
export function Diagnosis({ finding, consequences, evidence, linked = true }: DiagnosisProps) {
  const { kind, agent, ring, muted, raisedAt, endedAt } = finding;
  return (
    <article className="diagnosis" data-tone={toneOfFinding(finding)} aria-label={KIND_TITLES[kind]}>
      <div className="diagnosis-text">
        <header className="diagnosis-header">
          <h2 className="diagnosis-kind">{KIND_TITLES[kind]}</h2>
          <FindingStatus finding={finding} />
          <Badge tone={finding.confidence === 'suspected' ? 'warn' : 'neutral'}>{finding.confidence}</Badge>
          {muted && <Badge>muted</Badge>}
          <span className="diagnosis-time">
            <Age at={raisedAt} />
            {endedAt && endedAt > raisedAt && `, for ${formatDuration(Date.parse(endedAt) - Date.parse(raisedAt))}`}
          </span>
          {agent !== null && <MuteButton kind={kind} agent={agent} muted={muted} />}
          {linked && (
            <Link className="quiet-button" to={paths.finding(finding.id)}>
              Occurrences
            </Link>
          )}
        </header>
        <p className="diagnosis-summary">{finding.summary}</p>
        <dl className="diagnosis-facts">
          <Particulars finding={finding} evidence={evidence} />
          {consequences.length > 0 && (
            <Fact name="Led to">
              <ul aria-label="Consequences">
                {consequences.map((consequence) => (
                  <Consequence key={consequence.id} finding={consequence} evidence={evidence} />
                ))}
              </ul>
            </Fact>
          )}
        </dl>
        {kind === 'deadlock' && <BreakDeadlock finding={finding} />}
      </div>
      {ring && ring.length > 0 && <Ring members={ring} finding={finding} />}
    </article>
  );
}

type FindingProps = Pick<DiagnosisProps, 'finding' | 'evidence'>;

function Particulars({ finding, evidence }: FindingProps) {
  return (
    <>
      <Fact name="Culprit">
        {finding.agent === null ? (
          <AgentName name={null} unnamed="A caller that is not observed" />
        ) : (
          <Link className="diagnosis-culprit" to={paths.agent(finding.agent)}>
            <AgentName name={finding.agent} />
          </Link>
        )}
      </Fact>
      <Fact name="Fix">{finding.fix}</Fact>
      {evidence && finding.evidence.length > 0 && <Fact name="Evidence">{evidence(finding)}</Fact>}
    </>
  );
}

function Consequence({ finding, evidence }: FindingProps) {
  const summary = (
    <>
      <span className="diagnosis-strong">{KIND_TITLES[finding.kind]}</span>
      <span className="truncate">{finding.summary}</span>
    </>
  );
  return (
    <li className="diagnosis-consequence">
      <Disclosure summary={summary}>
        <p>{finding.summary}</p>
        <dl className="diagnosis-facts">
          <Particulars finding={finding} evidence={evidence} />
        </dl>
      </Disclosure>
    </li>
  );
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <div className="property">
      <dt className="faint">{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

/** Leads from a consequence to the finding that explains it. */
export function CausedBy({ cause }: { cause: Finding }) {
  return (
    <Link className="caused-by" to={paths.finding(cause.id)}>
      <CornerDownRight />
      <span className="link">A consequence of {KIND_TITLES[cause.kind]}</span>
      <span className="truncate">{cause.summary}</span>
    </Link>
  );
}
