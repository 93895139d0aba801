/** Alerts and the outbox. */

import type { Alert, Delivery } from '../../model/alerts.js';
import { unique } from '../../model/collections.js';
import { END, positionOf, toPage } from '../paging.js';
import type { AlertingChanges, AlertStore, Page, PageRequest } from '../store.js';
import { type Database, parse } from './database.js';
import { saveFacts } from './facts.js';
import { all, isIn, type Sql, sql, whole } from './sql.js';

type Sort = 'alert' | 'delivery';

export async function saveAlerting(
  db: Database,
  { deliveries, alerts, droppedIds, facts }: AlertingChanges,
): Promise<void> {
  await save(db, 'delivery', deliveries.map(deliveryRow));
  await save(db, 'alert', [...alerts.map(alertRow), ...droppedIds.map((id) => ({ id, gone: 1 }))]);
  await saveFacts(db, facts);
}

function deliveryRow(delivery: Delivery): { id: string } {
  const { id, status, channel, finishedMs, isRefresh } = delivery;
  const columns = {
    status,
    subject: channel,
    is_open: Number(status === 'waiting'),
    ended_ms: whole(finishedMs ?? END),
  };
  return { id, ...(isRefresh && status === 'sent' ? { gone: 1 } : { ...columns, value: JSON.stringify(delivery) }) };
}

function alertRow(alert: Alert): { id: string } {
  const { id, status, agent, archived, resolvedMs, conversationId, findingId } = alert;
  return {
    ...{ id, status, subject: agent ?? '', is_open: Number(!archived), about: unique([conversationId, findingId]) },
    ...{ ended_ms: whole(archived ? (resolvedMs ?? END) : END), value: JSON.stringify(alert) },
  };
}

/** Each keeps its place in the order of first saving. */
async function save(db: Database, sort: Sort, rows: { id: string }[]): Promise<void> {
  if (rows.length === 0) return;
  const byKey = sql`sort = ${sort} AND ${isIn(sql`id`, rows, ({ id }) => id)}`;
  const known = await db.select<{ id: string; ordinal: number }>(
    sql`SELECT id, ordinal FROM ${db.current('alerting', byKey)}`,
  );
  const ordinals = new Map(known.map(({ id, ordinal }) => [id, ordinal]));
  const distinct = [...new Map(rows.map((row) => [row.id, row])).values()];
  await db.replace(
    'alerting',
    distinct.map((row) => ({ ...row, sort, ordinal: ordinals.get(row.id) ?? db.next() })),
  );
}

export async function findFew<Item>(db: Database, sort: Sort, condition: Sql): Promise<Item[]> {
  const rows = db.few('alerting', sql`sort = ${sort} AND ${condition}`);
  return (await db.values(sql`SELECT value FROM ${rows} ORDER BY ordinal`)).map(parse<Item>);
}

export async function getOpenAlerting(db: Database): ReturnType<AlertStore['getOpenAlerting']> {
  const isOpen = sql`is_open = 1`;
  return { alerts: await findFew(db, 'alert', isOpen), deliveries: await findFew(db, 'delivery', isOpen) };
}

export async function findLatest<Item>(
  db: Database,
  sort: Sort,
  { status, subject }: { status?: string; subject?: string },
  page: PageRequest,
): Promise<Page<Item>> {
  const [before] = positionOf(page, [END]);
  const where = all(
    sql`sort = ${sort} AND ordinal < ${before}`,
    status !== undefined && sql`status = ${status}`,
    subject !== undefined && sql`subject = ${subject}`,
  );
  const listing = { columns: sql`value`, order: ['ordinal'], where, limit: page.limit + 1 };
  const rows = await db.latest<{ value: string; ordinal: number }>('alerting', listing);
  return toPage(
    rows,
    page,
    ({ ordinal }) => [ordinal],
    ({ value }) => parse<Item>(value),
  );
}
