import type { AgentHistory } from '../api/agent-queries';
import { EVENT_LOOKS } from '../charts/marks';
import { MarkSwatch } from '../charts/swatch';
import { formatMoment } from '../format/times';
import { Badge } from '../ui/badges';
import { Age } from '../ui/clock';
import { Panel } from '../ui/page';
import { useFirst } from '../ui/use-first';
import './agents.css';

const SHOWN = 5;
const SOURCES = { card: 'in its card', resource: 'as service.version' };

export function History({ history }: { history: AgentHistory }) {
  const [versions, moreVersions] = useFirst(history.versions, SHOWN);
  const [events, moreEvents] = useFirst(history.marks.toReversed(), SHOWN);
  return (
    <div className="columns">
      <Panel title="Versions" aside={moreVersions}>
        {versions.length === 0 && <p className="panel-empty">Neither its card nor its service.version gives one.</p>}
        <ul>
          {versions.map(({ version, source, firstSeenAt, lastSeenAt, current }) => (
            <li key={`${source} ${version} ${firstSeenAt}`} className="entry">
              <span className="entry-main">
                <code>{version}</code> <span className="faint">{SOURCES[source]}</span>
              </span>
              {current && <Badge tone="busy">current</Badge>}
              <span className="faint">
                {current ? 'since ' : ''}
                {formatMoment(firstSeenAt)}
                {!current && ` to ${formatMoment(lastSeenAt)}`}
              </span>
            </li>
          ))}
        </ul>
      </Panel>
      <Panel title="Restarts and card changes" aside={moreEvents}>
        {events.length === 0 && <p className="panel-empty">None in this time range.</p>}
        <ul>
          {events.map(({ kind, at, summary }) => (
            <li key={`${kind} ${at} ${summary}`} className="entry">
              <span className="fact entry-mark">
                <MarkSwatch marks={EVENT_LOOKS[kind]} />
                {EVENT_LOOKS[kind].label}
              </span>
              <span className="entry-main faint">{summary}</span>
              <span className="faint">
                <Age at={at} />
              </span>
            </li>
          ))}
        </ul>
      </Panel>
    </div>
  );
}
