import { memoise } from '../../model/collections.js';
import { instanceOf } from '../../model/observations.js';
import { type Origin, serviceOf } from '../../model/records.js';
import type { Database } from './database.js';
import { digestOf } from './digest.js';

/** Saves each origin once. Use it within one transaction, since a rollback would leave it with ids of nothing. */
export function originSaver(database: Database): (origin: Origin) => number {
  return memoise((origin) => {
    const attributes = JSON.stringify(origin.resource);
    const digest = digestOf(attributes);
    const resource =
      database.ids('SELECT id FROM resources WHERE digest = ?', digest)[0] ??
      database.insert(
        'INSERT INTO resources VALUES (NULL, ?, ?, ?, ?)',
        digest,
        serviceOf(origin),
        instanceOf(origin),
        attributes,
      );
    const scope = JSON.stringify(origin.scope);
    return (
      database.ids('SELECT id FROM origins WHERE resource = ? AND scope = ?', resource, scope)[0] ??
      database.insert('INSERT INTO origins VALUES (NULL, ?, ?)', resource, scope)
    );
  });
}

/** Removes those that no record has any longer. */
export function releaseOrigins(database: Database, origins: number[]): void {
  const resources = database.ids(
    `DELETE FROM origins WHERE id IN (SELECT value FROM json_each(?))
       AND NOT EXISTS (SELECT 1 FROM trace_origins WHERE origin = origins.id)
       AND NOT EXISTS (SELECT 1 FROM metric_series WHERE origin = origins.id)
       AND NOT EXISTS (SELECT 1 FROM logs INDEXED BY loose_logs_by_origin WHERE trace = 0 AND origin = origins.id)
     RETURNING resource AS id`,
    JSON.stringify(origins),
  );
  for (const id of resources)
    database.run(
      'DELETE FROM resources WHERE id = ? AND NOT EXISTS (SELECT 1 FROM origins WHERE resource = resources.id)',
      id,
    );
}

export function originLoader(database: Database): (id: number) => Origin {
  return memoise((id) => {
    const [row] = database.all<{ attributes: string; scope: string }>(
      'SELECT attributes, scope FROM origins JOIN resources ON resources.id = resource WHERE origins.id = ?',
      id,
    );
    if (!row) throw new Error(`The store is damaged: origin ${id} is missing`);
    return { resource: JSON.parse(row.attributes), scope: JSON.parse(row.scope) };
  });
}
