import { type ReactNode, useMemo, useState } from 'react';
import { layOutJson } from '../format/json';
import { formatCount } from '../format/quantities';
import { CopyButton } from './controls';
import './content.css';

/** Past this many pieces, colouring costs more than it helps. */
const MAX_COLORED_TOKENS = 5000;
const CHARACTERS_PER_LINE = 100;

/** Shows the start of a long text until asked for the rest. */
function Clipped(props: { text: string; lines: number; children(length: number): ReactNode }) {
  const [whole, setWhole] = useState(false);
  const start = props.text
    .slice(0, props.lines * CHARACTERS_PER_LINE)
    .split('\n', props.lines)
    .join('\n');
  const clipped = props.text.trimEnd().length > start.length;
  return (
    <>
      {props.children(whole ? props.text.length : start.length)}
      {clipped && (
        <button type="button" className="link content-more" aria-expanded={whole} onClick={() => setWhole(!whole)}>
          {whole ? 'Show less' : `Show all ${formatCount(props.text.length)} characters`}
        </button>
      )}
    </>
  );
}

/** An agent's words. They are untrusted, so they are only ever text. */
export function Prose({ text }: { text: string }) {
  return (
    <div>
      <Clipped text={text} lines={14}>
        {(length) => <p className="prose">{text.slice(0, length)}</p>}
      </Clipped>
    </div>
  );
}

/** Monospaced text; JSON is indented and coloured. Copying gives the text as it was recorded. */
export function Code({ text, lines = 60 }: { text: string; lines?: number }) {
  const tokens = useMemo(() => layOutJson(text), [text]);
  const laidOut = useMemo(() => tokens?.map((token) => token.text).join('') ?? text, [tokens, text]);

  function draw(length: number) {
    if (!tokens) return laidOut.slice(0, length);
    const pieces: ReactNode[] = [];
    let offset = 0;
    for (const token of tokens) {
      if (offset >= length || pieces.length === MAX_COLORED_TOKENS) break;
      pieces.push(
        <span key={offset} data-token={token.kind}>
          {token.text.slice(0, length - offset)}
        </span>,
      );
      offset += token.text.length;
    }
    return [...pieces, laidOut.slice(offset, length)];
  }

  return (
    <div className="code">
      <span className="code-copy">
        <CopyButton text={text} label="Copy" />
      </span>
      <Clipped text={laidOut} lines={lines}>
        {(length) => <pre className="code-text">{draw(length)}</pre>}
      </Clipped>
    </div>
  );
}

/** Names and their values. Entries without a value are left out. */
export function Properties({ entries }: { entries: [string, ReactNode][] }) {
  return (
    <dl className="properties">
      {entries
        .filter(([, value]) => value !== null && value !== undefined && value !== false)
        .map(([name, value]) => (
          <div key={name} className="property">
            <dt className="faint">{name}</dt>
            <dd className="property-value">{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Section({ title, note, children }: { title: string; note?: ReactNode; children: ReactNode }) {
  return (
    <section className="section" aria-label={title}>
      <h3>
        {title} <span className="section-note">{note}</span>
      </h3>
      {children}
    </section>
  );
}

/** Draws its contents only once opened, as they may be large. */
export function Disclosure(props: { summary: ReactNode; open?: boolean; children: ReactNode }) {
  const [open, setOpen] = useState(props.open ?? false);
  return (
    <details className="disclosure" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="disclosure-summary">{props.summary}</summary>
      {open && <div className="disclosure-body">{props.children}</div>}
    </details>
  );
}
