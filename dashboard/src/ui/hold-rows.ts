/** Keeps the held rows in their places, with their newest contents, and counts those that wait to be shown. */
export function holdRows<Row extends { id: string }>(held: Row[], latest: Row[]): { rows: Row[]; waiting: number } {
  const latestById = new Map(latest.map((row) => [row.id, row]));
  const heldIds = new Set(held.map((row) => row.id));
  return {
    rows: held.map((row) => latestById.get(row.id) ?? row),
    waiting: latest.filter((row) => !heldIds.has(row.id)).length,
  };
}
