import type { ComponentProps } from 'react';
import { LiveTable } from './live-table';
import './stacked-table.css';

/** A live table whose rows, on a phone, become their link with the other cells in a line beneath it. */
export function StackedTable<Row extends { id: string }>(props: ComponentProps<typeof LiveTable<Row>>) {
  return (
    <div className="stacked">
      <LiveTable {...props} />
    </div>
  );
}
