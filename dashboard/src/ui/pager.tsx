import { ChevronRight, ChevronsLeft } from 'lucide-react';
import { useUrlState } from './url-state';
import './controls.css';
import './page.css';

/** Cursors only lead forwards; the browser's Back leads to the page before. */
export function Pager({ next }: { next: string | null }) {
  const [search, update] = useUrlState();
  const onFirstPage = !search.has('cursor');
  if (onFirstPage && !next) return null;
  return (
    <nav className="toolbar pager" aria-label="Pages">
      <button type="button" className="button" disabled={onFirstPage} onClick={() => update({ cursor: null })}>
        <ChevronsLeft />
        First page
      </button>
      <button type="button" className="button" disabled={!next} onClick={() => update({ cursor: next })}>
        Next page
        <ChevronRight />
      </button>
    </nav>
  );
}
