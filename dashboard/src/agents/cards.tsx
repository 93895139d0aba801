import { ArrowRight, CircleCheck, CircleX, Info, TriangleAlert } from 'lucide-react';
import { useCards } from '../api/queries';
import type { CardVersion } from '../api/types';
import { formatMoment } from '../format/times';
import { Badge } from '../ui/badges';
import { Age } from '../ui/clock';
import { Code, Disclosure, Properties, Prose } from '../ui/content';
import { Loaded } from '../ui/notice';
import { Panel } from '../ui/page';
import { useFirst } from '../ui/use-first';
import { readCard, type Skill } from './read-card';
import './cards.css';

const VERSIONS_SHOWN = 3;
const CHANGES_SHOWN = 8;
const SKILLS_SHOWN = 6;

const LEVELS = {
  error: { tone: 'bad', icon: CircleX },
  warning: { tone: 'warn', icon: TriangleAlert },
  note: { tone: 'neutral', icon: Info },
} as const;

/** An agent's card as its callers fetched it: what is served now, then what was. */
export function Cards({ agent }: { agent: string }) {
  return <Loaded query={useCards(agent)}>{({ items }) => <CardHistory versions={items} />}</Loaded>;
}

function CardHistory({ versions }: { versions: CardVersion[] }) {
  const [shown, more] = useFirst(
    versions.toSorted((a, b) => Number(b.current) - Number(a.current) || b.firstSeenAt.localeCompare(a.firstSeenAt)),
    VERSIONS_SHOWN,
  );
  if (versions.length === 0) {
    return <Panel title="Card" aside={<span className="faint truncate">No fetch of its card has been seen</span>} />;
  }
  return (
    <Panel title="Card" aside={more}>
      <ol>
        {shown.map((version) => (
          <Version key={version.id} version={version} />
        ))}
      </ol>
    </Panel>
  );
}

function Version({ version }: { version: CardVersion }) {
  const { current, firstSeenAt, lastSeenAt, endpoints, problems, changes } = version;
  // A replaced card is told by its changes, and its JSON has the rest.
  const { description, skills, capabilities } = readCard(current ? version.card : null);
  return (
    <li className="card-version">
      <div className="card-when">
        <Badge tone={current ? 'busy' : 'neutral'}>{current ? 'current' : 'replaced'}</Badge>
        <span>Since {formatMoment(firstSeenAt)}</span>
        <span>
          Last fetched <Age at={lastSeenAt} />
        </span>
      </div>
      <div className="card-details">
        <Properties
          entries={[
            ['Description', description && <Prose key="description" text={description} />],
            ['Skills', skills.length > 0 && <Skills key="skills" skills={skills} />],
            ['Capabilities', capabilities.length > 0 && capabilities.join(', ')],
            ['Fetched from', <code key="from">{version.fetchedFrom}</code>],
            ['Version', [version.version, `A2A ${version.protocolVersion}`].filter(Boolean).join(' · ')],
            ['Endpoints', endpoints.length > 0 && <Endpoints key="endpoints" endpoints={endpoints} />],
            ['Problems', <Problems key="problems" problems={problems} />],
            ['Changes', changes.length > 0 && <Changes key="changes" changes={changes} />],
          ]}
        />
        <Disclosure summary="As JSON">
          <Code text={JSON.stringify(version.card) ?? ''} />
        </Disclosure>
      </div>
    </li>
  );
}

function Skills({ skills }: { skills: Skill[] }) {
  const [shown, more] = useFirst(skills, SKILLS_SHOWN);
  return (
    <>
      <ul className="card-skills" aria-label="Skills">
        {shown.map(({ name, description, tags, examples }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a card may list one skill twice, and a version never changes
          <li key={index} className="card-skill">
            <strong dir="auto">{name}</strong>
            {description && <Prose text={description} />}
            {examples.map((example) => (
              <q key={example} className="faint" dir="auto">
                {example}
              </q>
            ))}
            <span className="card-tags">
              {tags.map((tag) => (
                <Badge key={tag}>{tag}</Badge>
              ))}
            </span>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

function Endpoints({ endpoints }: Pick<CardVersion, 'endpoints'>) {
  return endpoints.map(({ url, binding, protocolVersion }, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: a card may list one endpoint twice, and a version never changes
    <p key={index}>
      <code>{url}</code>{' '}
      <span className="faint">
        {binding} {protocolVersion}
      </span>
    </p>
  ));
}

function Problems({ problems }: Pick<CardVersion, 'problems'>) {
  if (problems.length === 0) {
    return (
      <span className="card-line">
        <CircleCheck color="var(--good)" />
        None in the card itself
      </span>
    );
  }
  return (
    <ul className="card-lines" aria-label="Problems">
      {problems.map(({ level, message }) => (
        <li key={message} className="card-line">
          <Badge {...LEVELS[level]}>{level}</Badge>
          <span>{message}</span>
        </li>
      ))}
    </ul>
  );
}

function Changes({ changes }: Pick<CardVersion, 'changes'>) {
  const [shown, more] = useFirst(changes, CHANGES_SHOWN);
  return (
    <>
      <ul className="card-lines" aria-label="Changes">
        {shown.map(({ path, before, after }) => (
          <li key={path} className="card-line card-change">
            <code>{path}</code>
            {before === null ? <span className="faint">absent</span> : <del>{before}</del>}
            <ArrowRight className="faint" aria-label="became" />
            {after === null ? <span className="faint">absent</span> : <ins>{after}</ins>}
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}
