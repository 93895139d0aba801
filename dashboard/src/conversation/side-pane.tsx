import { ChevronDown, ChevronUp } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { mermaidOf } from '../../../collector/src/story/mermaid';
import type { Conversation } from '../api/types';
import { formatCount } from '../format/quantities';
import { SearchBox, Segments } from '../ui/controls';
import { useUrlState } from '../ui/url-state';
import { type CallNode, withDescendants } from './call-tree';
import { CallDetails, RowDetails } from './details';
import { callIdsOf } from './evidence';
import { NO_SELECTION, type Selection } from './selection';
import { Transcript } from './transcript';
import type { ViewProps } from './view';

const PANES = [
  { value: '', label: 'Transcript' },
  { value: 'details', label: 'Details' },
];

interface SidePaneProps {
  conversation: Conversation;
  tree: ReadonlyMap<string, CallNode>;
  selection: Selection;
  view: ViewProps;
}

/** What was said, or the details of the selection. */
export function SidePane(props: SidePaneProps) {
  const [search, update] = useUrlState();
  const showsDetails = search.get('pane') === 'details';
  const q = search.get('q') ?? '';

  // On a narrow screen, or under a long diagnosis, this pane lies below the window.
  const panel = useRef<HTMLElement>(null);
  const isSought = showsDetails || q !== '';
  useEffect(() => {
    if (isSought) panel.current?.scrollIntoView({ block: 'nearest' });
  }, [isSought]);

  return (
    <section ref={panel} className="panel" aria-label={showsDetails ? 'Details' : 'Transcript'}>
      <header className="pane-header">
        <Segments
          label="Pane"
          value={showsDetails ? 'details' : ''}
          options={PANES}
          onChange={(pane) => update({ pane })}
        />
        <SearchBox
          label="Find in this conversation"
          placeholder="Find"
          value={q}
          onChange={(q) => update({ ...NO_SELECTION, q, pane: null }, { replace: true })}
        />
        {q && <Matches {...props.view} />}
      </header>
      {showsDetails ? <Details {...props} /> : <Transcript {...props.view} />}
    </section>
  );
}

function Matches({ found, selected, onSelect }: ViewProps) {
  const matches = [...found];
  const place = selected ? matches.indexOf(selected) : -1;
  const go = (index: number) => onSelect(matches.at(index % matches.length)?.id ?? '');
  const total = formatCount(matches.length);
  return (
    <span className="pane-matches">
      <output>
        {matches.length === 0 ? 'No match' : place === -1 ? `${total} found` : `${formatCount(place + 1)} of ${total}`}
      </output>
      {matches.length > 0 && (
        <>
          <button
            type="button"
            className="icon-button"
            aria-label="Previous match"
            onClick={() => go(Math.max(place, 0) - 1)}
          >
            <ChevronUp />
          </button>
          <button type="button" className="icon-button" aria-label="Next match" onClick={() => go(place + 1)}>
            <ChevronDown />
          </button>
        </>
      )}
    </span>
  );
}

function Details({ conversation, tree, selection: { callId, spanId }, view: { moments, outsider } }: SidePaneProps) {
  if (spanId) return <RowDetails key={spanId} conversation={conversation} rowId={spanId} />;
  const subject = [...conversation.roots, ...conversation.calls].find(({ id }) => id === callId);
  if (!subject) return <p className="panel-empty">Select a call to see its request, reply, headers and logs.</p>;

  const mermaid = () => {
    const tops = [...tree.values()].filter(
      ({ call }) => call.id === callId || (call.parentId === callId && !tree.has(subject.id)),
    );
    const beneath = new Set(withDescendants(tops).flatMap((node) => node.moments));
    const isOwn = moments.map((moment, index) => beneath.has(index) || callIdsOf(moment).includes(subject.id));
    return mermaidOf(
      moments.filter((_, index) => isOwn[index]),
      outsider,
    );
  };
  return <CallDetails key={subject.id} conversation={conversation} subject={subject} mermaid={mermaid} />;
}
