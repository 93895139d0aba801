import { lazy, memo, Suspense, use, useMemo, useState } from 'react';
import { formatCount } from '../format/quantities';
import { CopyButton } from '../ui/controls';
import { Highlighted, Searched } from './highlight';
import { firstMatchIn } from './search';
import { blocksOf, isMarkdown, windowOf } from './text-layout';
import '../ui/content.css';
import './markdown.css';

const Markdown = lazy(() => import('./markdown'));

/** A longer text gets a pane of its own, in which only what is in view is laid out. */
const PANE_FROM_CHARACTERS = 40_000;

/** An agent's words, folded if they are long. */
export function MessageText({ text, plain = false }: { text: string; plain?: boolean }) {
  const phrases = use(Searched);
  const [whole, setWhole] = useState(false);
  const { start, end } = useMemo(() => windowOf(text, firstMatchIn(text, phrases)), [text, phrases]);
  const isFolded = end - start < text.length;
  const shown = whole ? text : `${start > 0 ? '…' : ''}${text.slice(start, end)}${end < text.length ? '…' : ''}`;
  return (
    <div>
      <Text text={shown} plain={plain || (start > 0 && !whole)} />
      {isFolded && (
        <p className="message-more">
          <button type="button" className="link content-more" aria-expanded={whole} onClick={() => setWhole(!whole)}>
            {whole ? 'Show less' : `Show all ${formatCount(text.length)} characters`}
          </button>
          <CopyButton text={text} label="Copy the whole text" />
        </p>
      )}
    </div>
  );
}

const Text = memo(function Text({ text, plain }: { text: string; plain: boolean }) {
  if (text.length > PANE_FROM_CHARACTERS) {
    return (
      <section
        className="long-text"
        aria-label="Whole text"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        onKeyDown={(event) => event.stopPropagation()}
      >
        {blocksOf(text).map((block) => (
          <Plain key={block.start} text={block.text} />
        ))}
      </section>
    );
  }
  if (plain || !isMarkdown(text)) return <Plain text={text} />;
  return (
    <Suspense fallback={<Plain text={text} />}>
      <Markdown text={text} />
    </Suspense>
  );
});

function Plain({ text }: { text: string }) {
  return (
    <p className="prose">
      <Highlighted text={text} />
    </p>
  );
}
