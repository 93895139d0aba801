import type { ReactNode } from 'react';
import './table.css';

export interface Column<Row> {
  header: string;
  cell(row: Row): ReactNode;
  /** Columns without one share what is left. */
  width?: number | string;
  numeric?: boolean;
  /** Its header is only for screen readers. */
  unlabelled?: boolean;
  /** Left out where the table is narrow. */
  optional?: boolean;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf(row: Row): string;
}

/** Rows have one height, whatever they hold. A link with the class `row-link` covers its whole row. */
export function Table<Row>({ label, columns, rows, keyOf }: TableProps<Row>) {
  const flags = (column: Column<Row>) => ({ 'data-numeric': column.numeric, 'data-optional': column.optional });
  return (
    <div className="table-frame">
      <table className="table" aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th
                key={column.header}
                scope="col"
                className="table-head"
                style={{ width: column.width }}
                {...flags(column)}
              >
                {column.unlabelled ? <span className="visually-hidden">{column.header}</span> : column.header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)} className="table-row">
              {columns.map((column) => (
                <td key={column.header} className="table-cell" {...flags(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
