import { useQuery } from '@tanstack/react-query';
import { get } from './client';
import { openingFirst } from './opening';
import type { Log, Page, Span, Timeline } from './types';

const LOGS_READ = 200;

// Each key begins with its conversation or trace, so that it is read again only when that changes.

export const useTimeline = (of: 'conversation' | 'trace', id: string, enabled = true) =>
  useQuery({
    enabled,
    queryKey: [of, id, 'timeline'],
    queryFn:
      of === 'trace'
        ? () => get<Timeline>(`traces/${encodeURIComponent(id)}/timeline`)
        : openingFirst<Timeline>(`conversations/${encodeURIComponent(id)}/timeline`),
  });

export const useSpan = (traceId: string, spanId: string) =>
  useQuery({
    queryKey: ['trace', traceId, 'span', spanId],
    queryFn: () => get<Span>(`traces/${traceId}/spans/${spanId}`),
  });

export const useTraceLogs = (traceId: string) =>
  useQuery({
    queryKey: ['trace', traceId, 'logs'],
    queryFn: () => get<Page<Log>>('logs', { traceId, limit: LOGS_READ }),
  });
