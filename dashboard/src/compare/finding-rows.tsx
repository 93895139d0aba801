import { Link } from 'react-router';
import type { Diff } from '../api/types';
import { FindingStatus, KindName } from '../findings/labels';
import { paths } from '../shell/paths';
import { AgentName } from '../ui/agent-name';
import { Panel } from '../ui/page';
import { Cell, SIDES } from './call-rows';

export function FindingRows({ diff: { findings } }: { diff: Diff }) {
  if (findings.length === 0) return null;
  return (
    <Panel title="Findings">
      <ol>
        {findings.map((pair) => (
          <li key={(pair.a ?? pair.b)?.id} className="compare-row">
            {SIDES.map((side) => {
              const finding = pair[side];
              return (
                <Cell key={side} side={side} isAlone={!(pair.a && pair.b)}>
                  {finding && (
                    <>
                      <div className="compare-line">
                        <KindName finding={finding} />
                        <AgentName name={finding.agent} />
                        <FindingStatus finding={finding} />
                      </div>
                      <Link className="compare-summary" to={paths.finding(finding.id)}>
                        {finding.summary}
                      </Link>
                    </>
                  )}
                </Cell>
              );
            })}
          </li>
        ))}
      </ol>
    </Panel>
  );
}
