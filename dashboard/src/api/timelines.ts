import { useQuery } from '@tanstack/react-query';
import { get } from './client';
import type { Log, Page, Span, Timeline } from './types';

const LOGS_READ = 200;

// Each key begins with its conversation or trace, so that it is read again only when that changes.

export const useTimeline = (of: 'conversation' | 'trace', id: string) =>
  useQuery({
    queryKey: [of, id, 'timeline'],
    queryFn: () => get<Timeline>(`${of}s/${encodeURIComponent(id)}/timeline`),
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
