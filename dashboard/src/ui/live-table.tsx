import { ArrowUp } from 'lucide-react';
import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { useLocation } from 'react-router';
import { holdRows } from './hold-rows';
import { type Column, Table } from './table';

interface LiveTableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  /** The rows answer the previous filters, and are about to be replaced. */
  outdated: boolean;
}

/** A table that takes new rows by itself, except while the pointer or the keyboard's focus is on it. */
export function LiveTable<Row extends { id: string }>({ label, columns, rows, outdated }: LiveTableProps<Row>) {
  const frame = useRef<HTMLDivElement>(null);
  const { search } = useLocation();
  const [held, setHeld] = useState<{ search: string; rows: Row[] } | null>(null);
  const holding = held?.search === search ? held : null;

  const reconsider = useEffectEvent(() => {
    const inUse = frame.current?.matches(':hover, :has(:focus-visible)');
    setHeld(inUse && !outdated ? (holding ?? { search, rows }) : null);
  });

  useEffect(() => {
    const listening = new AbortController();
    for (const type of ['pointerover', 'pointerleave', 'focusin', 'focusout']) {
      frame.current?.addEventListener(type, () => reconsider(), { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);

  const shown = holding ? holdRows(holding.rows, rows) : { rows, waiting: 0 };
  return (
    <div ref={frame} className="live-table" aria-busy={outdated}>
      {shown.waiting > 0 && (
        <button type="button" className="live-table-news" onClick={() => setHeld({ search, rows })}>
          <ArrowUp />
          {shown.waiting} new
        </button>
      )}
      <Table label={label} columns={columns} rows={shown.rows} keyOf={(row) => row.id} />
    </div>
  );
}
