/** The list of traces. Only their start is indexed, so each request scans a bounded stretch and says where it stopped. */

import { memoise } from '../../model/collections.js';
import type { Attributes, Origin } from '../../model/records.js';
import { cursorAt, END, positionOf, toPage } from '../paging.js';
import { hasAttribute } from '../spans.js';
import type { ListedTrace, PageRequest, ScannedPage, TraceFilter } from '../store.js';
import type { Database } from './database.js';
import { originLoader } from './origins.js';
import { readSegments } from './records.js';
import { listSegments, SegmentReader } from './segments/read.js';

export interface ScanLimits {
  traces: number;
  /** For an attribute, which is inside the packed spans. A trace that has been begun is read to its end. */
  spans: number;
}

const LIMITS: ScanLimits = { traces: 50_000, spans: 10_000 };

type Row = Omit<ListedTrace, 'services'> & { key: number; services: string };

export function findTraces(
  database: Database,
  filter: TraceFilter,
  page: PageRequest,
  limits = LIMITS,
): ScannedPage<ListedTrace> {
  const [cursorMs, cursorKey] = positionOf(page, [END, END]);
  const { fromMs = 0, toMs = END, attribute } = filter;
  const [beforeMs, beforeKey] = toMs < cursorMs ? [toMs, END] : [cursorMs, cursorKey];
  const isBefore = '(start_ms, trace) < (@beforeMs, @beforeKey) AND start_ms >= @fromMs';
  const order = 'ORDER BY start_ms DESC, trace DESC';
  const { fromMs: _, toMs: __, ...others } = filter;
  const skipped = Object.values(others).some((one) => one !== undefined) ? limits.traces - 1 : undefined;
  const [edge, beyond] =
    skipped === undefined
      ? []
      : database.all<{ startMs: number; key: number }>(
          `SELECT start_ms AS startMs, trace AS key FROM trace_summaries WHERE ${isBefore} ${order} LIMIT 2 OFFSET @skipped`,
          { beforeMs, beforeKey, fromMs, skipped },
        );
  let stop = beyond && edge;
  const conditions = [
    isBefore,
    stop && '(start_ms, trace) >= (@fromMs, @stopKey)',
    filter.service !== undefined && 'EXISTS (SELECT 1 FROM json_each(services) WHERE value = @service)',
    filter.hasErrors !== undefined && `error_count ${filter.hasErrors ? '>' : '='} 0`,
    filter.minDurationMs !== undefined && 'duration_ms >= @minDurationMs',
    filter.maxDurationMs !== undefined && 'duration_ms <= @maxDurationMs',
  ];
  const candidates = database.each<Row>(
    `SELECT trace AS key, lower(hex(own.trace_id)) AS id, nullif(lower(hex(first.trace_id)), '') AS conversationId, name,
       services, start_ms AS startMs, duration_ms AS durationMs, span_count AS spanCount, error_count AS errorCount,
       trace IN judging AS judging
     FROM trace_summaries CROSS JOIN traces own ON own.id = trace LEFT JOIN traces first ON first.id = conversation
     WHERE ${conditions.filter(Boolean).join(' AND ')} ${order}`,
    { ...filter, beforeMs, beforeKey, fromMs: stop?.startMs ?? fromMs, stopKey: stop?.key },
  );

  const isMatch = attribute && attributeFinder(database, attribute);
  const rows: Row[] = [];
  let spansRead = 0;
  let previous: Row | undefined;
  for (const row of candidates) {
    if (spansRead >= limits.spans) {
      stop = previous;
      break;
    }
    if (!isMatch || isMatch(row)) rows.push(row);
    if (rows.length > page.limit) break;
    if (isMatch) spansRead += Math.max(1, row.spanCount);
    previous = row;
  }
  const { items, next } = toPage(
    rows,
    page,
    (row) => [row.startMs, row.key],
    ({ key: _, ...row }) => ({ ...row, services: JSON.parse(row.services), judging: Boolean(row.judging) }),
  );
  if (next !== null || !stop) return { items, next, scannedToMs: null };
  return { items, next: cursorAt([stop.startMs, stop.key]), scannedToMs: stop.startMs };
}

function attributeFinder(database: Database, wanted: NonNullable<TraceFilter['attribute']>): (trace: Row) => boolean {
  const isIn = (attributes: Attributes): boolean => hasAttribute(attributes, wanted);
  const loadOrigin = originLoader(database);
  const isInResource = memoise((origin: Origin) => isIn(origin.resource));
  return ({ key: trace, id }) => {
    const reader = new SegmentReader(database, id, loadOrigin);
    const segments = listSegments(database, trace).filter(({ spanIds }) => spanIds.length > 0);
    const origins = database.ids('SELECT origin AS id FROM trace_origins WHERE trace = ?', trace);
    const mayHave =
      origins.map(loadOrigin).some(isInResource) || segments.some((one) => reader.mayHaveKey(one, wanted.key));
    return (
      mayHave && readSegments(reader, segments).spans.some((span) => isInResource(span.origin) || isIn(span.attributes))
    );
  };
}
