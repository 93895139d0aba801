import { use, useMemo, useState } from 'react';
import { formatCount, plural } from '../format/quantities';
import { Disclosure } from '../ui/content';
import { CopyButton } from '../ui/controls';
import { Highlighted, Searched } from './highlight';
import { MessageText } from './message-text';
import { dataHolds } from './search';
import './parts.css';

const FIRST_ENTRIES = 8;
const MORE_ENTRIES = 200;
const INLINE_CHARACTERS = 300;
/** A search opens branches no deeper than this. */
const MAX_OPENED_DEPTH = 12;

const isBranch = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && Object.keys(value).length > 0;

export function DataTree({ data }: { data: unknown }) {
  return (
    <div className="code tree">
      <span className="code-copy">
        <CopyButton text={() => JSON.stringify(data, null, 2)} label="Copy the data" />
      </span>
      {isBranch(data) ? <Entries branch={data} depth={0} /> : <Leaf value={data} />}
    </div>
  );
}

function Entries({ branch, depth }: { branch: object; depth: number }) {
  const phrases = use(Searched);
  const [count, setCount] = useState(FIRST_ENTRIES);
  const entries = useMemo(() => Object.entries(branch), [branch]);
  const matchAt = useMemo(
    () => entries.findIndex((entry) => dataHolds(Array.isArray(branch) ? entry[1] : entry, phrases)),
    [branch, entries, phrases],
  );
  const shown = entries.filter((_, index) => index < count || index === matchAt);
  const rest = entries.length - shown.length;
  return (
    <>
      {shown.map(([name, value]) => {
        const label = (
          <bdi data-token={Array.isArray(branch) ? 'plain' : 'key'}>
            <Highlighted text={name.slice(0, INLINE_CHARACTERS)} />:
          </bdi>
        );
        if (!isBranch(value)) {
          return (
            <div key={name} className="tree-leaf">
              {label}
              <Leaf value={value} />
            </div>
          );
        }
        const size = Object.keys(value).length;
        const isFound = depth < MAX_OPENED_DEPTH && dataHolds(value, phrases);
        const summary = (
          <>
            {label}
            <span className="faint">{plural(size, Array.isArray(value) ? 'item' : 'field')}</span>
          </>
        );
        return (
          <Disclosure
            key={`${name} ${isFound}`}
            summary={summary}
            open={isFound || (depth === 0 && size <= FIRST_ENTRIES)}
          >
            <Entries branch={value} depth={depth + 1} />
          </Disclosure>
        );
      })}
      {rest > 0 && (
        <button type="button" className="link content-more" onClick={() => setCount(count + MORE_ENTRIES)}>
          {rest > MORE_ENTRIES ? `Show ${MORE_ENTRIES} of ${formatCount(rest)} more` : `Show ${rest} more`}
        </button>
      )}
    </>
  );
}

function Leaf({ value }: { value: unknown }) {
  if (typeof value !== 'string') {
    return (
      <span data-token="literal">
        <Highlighted text={JSON.stringify(value)} />
      </span>
    );
  }
  return (
    <div data-token="string">
      {value.length > INLINE_CHARACTERS ? <MessageText text={value} plain /> : <Highlighted text={`"${value}"`} />}
    </div>
  );
}
