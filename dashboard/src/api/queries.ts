import { keepPreviousData, type Query, skipToken, useQuery } from '@tanstack/react-query';
import { boundsOf, type TimeRange } from '../format/time-range';
import { get, type Params } from './client';
import { openingFirst } from './opening';
import type {
  Agent,
  CardVersion,
  Conversation,
  ConversationSummary,
  DemoFault,
  Finding,
  FindingGroup,
  Mute,
  Page,
  Pair,
  RawCall,
  Series,
  Status,
  Trace,
  TracePage,
} from './types';

/** The API's largest page. */
export const MAX_LIMIT = 1000;

/** Verdicts that come later than this after a conversation's end show with the periodic refresh. */
const LATE_VERDICTS_MS = 60_000;

const segment = encodeURIComponent;

/** A filtered read. The last answer stays on screen while new filters load, and a range ends at each fetch's now. */
export function useFiltered<Body>(path: string, params: Params, range?: TimeRange) {
  return useQuery({
    queryKey: [path, params, range],
    queryFn: () => get<Body>(path, { ...params, ...(range && boundsOf(range, Date.now())) }),
    placeholderData: keepPreviousData,
  });
}

export const useStatus = () => useQuery({ queryKey: ['status'], queryFn: () => get<Status>('status') });

export const useConversations = (params: Params, range?: TimeRange) =>
  useFiltered<Page<ConversationSummary>>('conversations', params, range);

export const useAgents = (range?: TimeRange, cursor?: string) =>
  useFiltered<Page<Agent>>('agents', { limit: MAX_LIMIT, cursor }, range);

export const useAgent = (name: string, range: TimeRange) => useFiltered<Agent>(`agents/${segment(name)}`, {}, range);

export const usePairs = (agent: string | undefined, range: TimeRange) =>
  useFiltered<Page<Pair>>('pairs', { agent, limit: MAX_LIMIT }, range);

export const useSeries = (between: { caller?: string; callee?: string }, range: TimeRange) =>
  useFiltered<Series>('series', between, range);

export const useCards = (agent: string) => useFiltered<Page<CardVersion>>(`agents/${segment(agent)}/cards`, {});

export const useFindings = (params: Params, range?: TimeRange) =>
  useFiltered<Page<FindingGroup>>('findings', params, range);

export const useFinding = (id: string | null) =>
  useQuery({
    queryKey: ['finding', id],
    queryFn: id === null ? skipToken : () => get<Finding>(`findings/${segment(id)}`),
  });

export const useMutes = () => useFiltered<Page<Mute>>('mutes', {});

export const useDemoFaults = () => useQuery({ queryKey: ['demo'], queryFn: () => get<Page<DemoFault>>('demo/faults') });

export const useTraces = (params: Params, range?: TimeRange) => useFiltered<TracePage>('traces', params, range);

export const useTrace = (id: string) =>
  useQuery({ queryKey: ['trace', id], queryFn: () => get<Trace>(`traces/${segment(id)}`) });

export const useConversation = (id: string | null) =>
  useQuery({
    queryKey: ['conversation', id],
    queryFn: id === null ? skipToken : openingFirst<Conversation>(`conversations/${segment(id)}`),
  });

export const useRawCall = (conversationId: string, callId: string) =>
  useQuery({
    queryKey: ['conversation', conversationId, callId],
    queryFn: () => get<RawCall>(`conversations/${segment(conversationId)}/calls/${segment(callId)}/raw`),
  });

/** A conversation or a trace can be large, so it is read again only when it is among those that changed, or its findings may have. */
export function isAffected({ queryKey, state }: Query, traceIds: ReadonlySet<string>): boolean {
  const [kind, id, callId] = queryKey;
  // A preview replays the whole history, and the palette's results must hold still.
  if (kind === 'preview' || kind === 'palette') return false;
  if (kind !== 'conversation' && kind !== 'trace') return true;
  if (traceIds.has(String(id).toLowerCase())) return true;
  const conversation = callId || kind === 'trace' ? undefined : (state.data as Conversation | undefined);
  return conversation !== undefined && isUnsettled(conversation);
}

/** Findings are raised and resolved as time passes, with no news in any trace. */
function isUnsettled({ status, findings, startedAt, durationMs }: Conversation): boolean {
  const isRecent = Date.now() - Date.parse(startedAt) - durationMs < LATE_VERDICTS_MS;
  return status === 'active' || isRecent || findings.some((finding) => finding.status === 'open');
}
