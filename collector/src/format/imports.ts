import type { ImportReport } from '../api/schemas/sharing.js';
import { formatCount, plural } from './quantities.js';

const FORMAT_NAMES: Record<ImportReport['format'], string> = {
  a2ascope: 'An a2ascope export',
  'otlp-json': 'OTLP JSON',
  'otlp-protobuf': 'OTLP protobuf',
  jaeger: 'A Jaeger download',
  har: 'A HAR file',
};

/** What an import did, in a few sentences. */
export function describeImport(report: ImportReport): string {
  const { spans, logs, metricPoints, newSpans, changed, liveRecords, conversationIds, cutShort, problemCount } = report;
  const held = [
    spans > 0 && plural(spans, 'span'),
    logs > 0 && plural(logs, 'log record'),
    metricPoints > 0 && plural(metricPoints, 'metric point'),
  ];
  const conversations = `${cutShort ? 'at least ' : ''}${plural(conversationIds.length, 'conversation')}`;
  const where =
    conversationIds.length > 0 ? `, in ${conversations}` : spans > 0 && !cutShort ? ', with no A2A call' : '';
  const isPartlyLive = liveRecords > 0 && liveRecords < spans + logs;
  const sentences = [
    `${FORMAT_NAMES[report.format]} of ${held.filter(Boolean).join(' and ')}${where}`,
    spans > 0 && !changed && !liveRecords && 'All of its spans were already here',
    changed && newSpans < spans && `New spans: ${formatCount(newSpans)}`,
    liveRecords > 0 && !isPartlyLive && 'This collector received it live, and keeps it as it is',
    isPartlyLive && `Left out, as part of traces that were received live: ${plural(liveRecords, 'record')}`,
    problemCount > 0 && `Could not be read: ${plural(problemCount, 'part')}`,
  ];
  return `${sentences.filter(Boolean).join('. ')}.`;
}
