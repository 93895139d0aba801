import type { AgentErrors, AgentHistory, ErrorGroup } from '../../../collector/src/api/schemas/agents';
import type { Metric } from '../../../collector/src/api/schemas/traces';
import type { ModelUsage } from '../../../collector/src/api/schemas/usage';
import type { TimeRange } from '../format/time-range';
import { useFiltered } from './queries';
import type { Page } from './types';

export type { AgentHistory, ErrorGroup, Metric, ModelUsage };

/** Each series comes with up to 1,000 points. */
const METRIC_SERIES_PER_PAGE = 100;

const agentPath = (name: string, part: string) => `agents/${encodeURIComponent(name)}/${part}`;

export const useAgentErrors = (name: string, range: TimeRange) =>
  useFiltered<AgentErrors>(agentPath(name, 'errors'), {}, range);

export const useAgentHistory = (name: string, range: TimeRange) =>
  useFiltered<AgentHistory>(agentPath(name, 'history'), {}, range);

export const useMetrics = (service: string, range: TimeRange, cursor: string | null) =>
  useFiltered<Page<Metric>>('metrics', { service, cursor, limit: METRIC_SERIES_PER_PAGE }, range);
