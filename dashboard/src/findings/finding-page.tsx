import { Archive, MessagesSquare, SearchX } from 'lucide-react';
import { Link, useParams } from 'react-router';
import { useConversation, useFinding, useFindings } from '../api/queries';
import type { Finding, FindingGroup } from '../api/types';
import { plural } from '../format/quantities';
import { formatMoment } from '../format/times';
import { paths } from '../shell/paths';
import { AgentName } from '../ui/agent-name';
import { Badge } from '../ui/badges';
import { Age, StoppedAt } from '../ui/clock';
import { LiveTable } from '../ui/live-table';
import { Loaded, Notice } from '../ui/notice';
import { Page, Panel } from '../ui/page';
import { Pager } from '../ui/pager';
import type { Column } from '../ui/table';
import { useUrlState } from '../ui/url-state';
import { causesOf } from './causes';
import { CausedBy, Diagnosis } from './diagnosis';
import { EvidenceLinks } from './evidence-links';
import { KIND_TITLES } from './kinds';
import { FindingStatus } from './labels';

const OCCURRENCES_A_PAGE = 20;

export function FindingPage() {
  const { id = '' } = useParams();
  const notFound = (
    <Notice icon={SearchX} title="No finding has this id">
      <p>The link may be incomplete, or meant for another collector.</p>
      <Link className="button" to={paths.findings()}>
        See all findings
      </Link>
    </Notice>
  );
  return (
    <Loaded query={useFinding(id)} notFound={notFound}>
      {(finding) => <FindingView key={id} finding={finding} />}
    </Loaded>
  );
}

const sameFaultAs = ({ id, status }: Finding) => ({
  sameAs: id,
  muted: true,
  status: status === 'withdrawn' ? status : null,
});

function FindingView({ finding }: { finding: Finding }) {
  const conversationId = finding.evidence.find((evidence) => evidence.conversationId)?.conversationId ?? null;
  const removed = finding.evidence[0]?.removed;
  const related = useConversation(conversationId).data?.findings ?? [];
  const cause = useFinding(finding.causeId).data;
  const consequences = causesOf(related).find((other) => other.finding.id === finding.id)?.consequences ?? [];
  const isImported = useFindings(sameFaultAs(finding)).data?.items[0]?.imported;
  const [member] = finding.ring ?? [];
  return (
    <Page
      title={finding.agent ? `${KIND_TITLES[finding.kind]}: ${finding.agent}` : KIND_TITLES[finding.kind]}
      parent={{ label: 'Findings', to: paths.findings() }}
      badge={isImported && <Badge icon={Archive}>Imported</Badge>}
      actions={
        conversationId ? (
          <Link className="button" to={paths.conversation(conversationId)}>
            <MessagesSquare />
            Open the conversation
          </Link>
        ) : (
          removed && (
            <span className="faint">Its conversation {removed === 'deleted' ? 'was deleted' : 'has expired'}</span>
          )
        )
      }
    >
      {cause && <CausedBy cause={cause} />}
      <StoppedAt value={isImported && member ? Date.parse(member.waitingSince) + member.waitedMs : null}>
        <Diagnosis
          linked={false}
          finding={finding}
          consequences={consequences}
          evidence={({ evidence }) => <EvidenceLinks evidence={evidence} />}
        />
      </StoppedAt>
      <Occurrences finding={finding} />
    </Page>
  );
}

const columnsFor = (shownId: string): Column<FindingGroup>[] => [
  { header: 'Status', width: 112, cell: (row) => <FindingStatus finding={row} /> },
  {
    header: 'What happened',
    cell: (row) => (
      <Link
        className="row-link finding-summary truncate"
        to={paths.finding(row.id)}
        aria-current={row.id === shownId && 'page'}
      >
        {row.summary}
      </Link>
    ),
  },
  {
    header: 'Caller',
    width: 160,
    optional: true,
    cell: ({ evidence: [first] }) => first && <AgentName name={first.caller} />,
  },
  {
    header: 'Conversation',
    width: 110,
    optional: true,
    cell: ({ evidence: [first] }) =>
      first?.conversationId ? (
        <Link className="link row-action" to={paths.conversation(first.conversationId)}>
          <code>{first.conversationId.slice(0, 8)}</code>
        </Link>
      ) : (
        <span className="faint">{first?.removed}</span>
      ),
  },
  { header: 'Raised', width: 116, numeric: true, cell: (row) => <Age at={row.raisedAt} /> },
];

function Occurrences({ finding }: { finding: Finding }) {
  const [search] = useUrlState();
  const same = sameFaultAs(finding);
  const group = useFindings(same).data?.items[0];
  const each = useFindings({ ...same, grouped: false, limit: OCCURRENCES_A_PAGE, cursor: search.get('cursor') });
  return (
    <>
      <Panel
        title="Occurrences"
        aside={
          group && (
            <span className="faint truncate">
              {plural(group.count, 'time')} since {formatMoment(group.firstAt)}
            </span>
          )
        }
      >
        <Loaded query={each}>
          {({ items }) => (
            <LiveTable
              label="Occurrences"
              columns={columnsFor(finding.id)}
              rows={items}
              outdated={each.isPlaceholderData}
            />
          )}
        </Loaded>
      </Panel>
      <Pager next={each.data?.next ?? null} />
    </>
  );
}
