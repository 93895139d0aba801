/** Alerts, the outbox, and the questions that rules ask. */

import { LIVE_KINDS } from '../../findings/finding.js';
import type { Alert, Delivery } from '../../model/alerts.js';
import { COUNTED_EVIDENCE } from '../bounds.js';
import { END, positionOf, toPage } from '../paging.js';
import type { AlertingChanges, AlertStore, Fault, Page, PageRequest } from '../store.js';
import type { Database } from './database.js';
import { getFindingByKey, IS_LISTED, IS_MUTED } from './findings.js';
import { saveFact } from './memory.js';

export function saveAlerting(database: Database, { deliveries, alerts, droppedIds, facts }: AlertingChanges): void {
  const replace = (table: string, record: { id: string }): void =>
    database.run(
      `INSERT INTO ${table} (id, record) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET record = excluded.record`,
      record.id,
      JSON.stringify(record),
    );
  for (const delivery of deliveries) {
    if (delivery.isRefresh && delivery.status === 'sent')
      database.run('DELETE FROM deliveries WHERE id = ?', delivery.id);
    else replace('deliveries', delivery);
  }
  for (const alert of alerts) replace('alerts', alert);
  for (const id of droppedIds) database.run('DELETE FROM alerts WHERE id = ?', id);
  for (const fact of facts) saveFact(database, fact);
}

export function getOpenAlerting(database: Database): { alerts: Alert[]; deliveries: Delivery[] } {
  const read = <Item>(source: string): Item[] =>
    database.all<{ record: string }>(`SELECT record FROM ${source} ORDER BY key`).map((row) => JSON.parse(row.record));
  return { alerts: read('alerts WHERE NOT archived'), deliveries: read(`deliveries WHERE status = 'waiting'`) };
}

export function findAlerts(
  database: Database,
  { status, agent }: Parameters<AlertStore['findAlerts']>[0],
  page: PageRequest,
): Page<Alert> {
  const conditions = [status !== undefined && 'status = @status', agent !== undefined && `record ->> 'agent' = @agent`];
  return findLatest(database, 'alerts', conditions, { status, agent }, page);
}

export function findDeliveries(
  database: Database,
  { channel }: { channel?: string },
  page: PageRequest,
): Page<Delivery> {
  return findLatest(
    database,
    'deliveries',
    [channel !== undefined && `record ->> 'channel' = @channel`],
    { channel },
    page,
  );
}

function findLatest<Item>(
  database: Database,
  table: string,
  conditions: (string | false)[],
  parameters: object,
  page: PageRequest,
): Page<Item> {
  const [beforeKey] = positionOf(page, [END]);
  const rows = database.all<{ key: number; record: string }>(
    `SELECT key, record FROM ${table} WHERE ${['key < @beforeKey', ...conditions].filter(Boolean).join(' AND ')} ORDER BY key DESC LIMIT +@limit`,
    { ...parameters, beforeKey, limit: page.limit + 1 },
  );
  return toPage(
    rows,
    page,
    (row) => [row.key],
    (row) => JSON.parse(row.record),
  );
}

export function findFaults(database: Database, filter: Parameters<AlertStore['findFaults']>[0]): Fault[] {
  const matches = `f.kind IN (SELECT value FROM json_each(@kinds)) AND f.ended_ms >= @openSinceMs AND f.raised_ms <= @toMs
    AND (f.active_ms >= @activeSinceMs OR f.kind IN (SELECT value FROM json_each(@liveKinds)))
    AND ${IS_LISTED} AND NOT ${IS_MUTED} AND NOT f.imported`;
  const parameters = { ...filter, kinds: JSON.stringify(filter.kinds), liveKinds: JSON.stringify(LIVE_KINDS) };
  const fault = `f.signature || (f.finding ->> 'confidence')`;
  const groups = database.all<{ fault: string; key: number; firstMs: number; lastMs: number }>(
    `SELECT ${fault} AS fault, max(f.key) AS key, min(f.raised_ms) AS firstMs, max(f.active_ms) AS lastMs
     FROM findings f INDEXED BY findings_by_kind WHERE ${matches} GROUP BY 1`,
    parameters,
  );
  if (groups.length === 0) return [];
  const hops = database.all<Fault['hops'][number] & { fault: string }>(
    `SELECT ${fault} AS fault, caller, callee, count(*) AS count
     FROM findings f INDEXED BY findings_by_kind CROSS JOIN evidence ON evidence.position IN (
       SELECT position FROM evidence WHERE finding = f.key ORDER BY position DESC LIMIT ${COUNTED_EVIDENCE})
     WHERE ${matches} GROUP BY 1, 2, 3`,
    parameters,
  );
  return groups.map(({ fault, key, firstMs, lastMs }) => {
    const latest = getFindingByKey(database, key);
    const cause = database.get<{ signature: string }>('SELECT signature FROM findings WHERE id = ?', latest.causeId);
    return {
      latest,
      firstMs,
      lastMs,
      causeSignature: cause?.signature ?? null,
      hops: hops.filter((hop) => hop.fault === fault),
    };
  });
}

export function findLatestSends(
  database: Database,
  { callers, ...filter }: Parameters<AlertStore['findLatestSends']>[0],
  limit: number,
): { startMs: number; failed: boolean }[] {
  const rows = callers.flatMap((caller) =>
    database.all<{ startMs: number; failed: number }>(
      `SELECT start_ms AS startMs, error_type IS NOT NULL AS failed FROM calls
       WHERE callee = @callee AND caller = @caller AND imported = 0 AND start_ms BETWEEN @fromMs AND @toMs AND is_send
         AND (duration_ms IS NOT NULL OR error_type IS NOT NULL)
       ORDER BY start_ms DESC LIMIT +@limit`,
      { ...filter, caller: caller ?? '', limit },
    ),
  );
  return rows
    .sort((a, b) => b.startMs - a.startMs)
    .slice(0, limit)
    .map(({ startMs, failed }) => ({ startMs, failed: failed === 1 }));
}
