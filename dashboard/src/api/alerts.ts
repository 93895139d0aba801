import { keepPreviousData, skipToken, useQuery } from '@tanstack/react-query';
import { boundsOf, type Preset } from '../format/time-range';
import { useAction } from './actions';
import { act, type Params } from './client';
import { MAX_LIMIT, useFiltered } from './queries';
import type { Alert, Channel, Delivery, NewSilence, Page, Preview, Rule, RuleSpec, Silence } from './types';

const segment = encodeURIComponent;
const all = { limit: MAX_LIMIT };

export const useAlerts = (params: Params) => useFiltered<Page<Alert>>('alerts', params);

export const useCurrentAlerts = (status: 'firing' | 'pending') => useAlerts({ status, ...all });

export const useRules = () => useFiltered<Page<Rule>>('rules', all);

export const useChannels = () => useFiltered<Page<Channel>>('channels', all);

export const useSilences = () => useFiltered<Page<Silence>>('silences', all);

export const useDeliveries = (params: Params) => useFiltered<Page<Delivery>>('deliveries', params);

export function usePreview(rule: RuleSpec | undefined, range: Preset) {
  async function replay(): Promise<Preview> {
    return (await act('POST', 'rules/preview', { body: { rule, ...boundsOf(range, Date.now()) } })).json();
  }
  return useQuery({
    queryKey: ['preview', rule, range],
    queryFn: rule ? replay : skipToken,
    placeholderData: keepPreviousData,
    refetchInterval: false,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
}

export const useSaveRule = () =>
  useAction((rule: RuleSpec) => act('PUT', `rules/${segment(rule.name)}`, { body: rule }));

export const useDeleteRule = (name: string) => useAction(() => act('DELETE', `rules/${segment(name)}`));

export const useAddSilence = () => useAction((body: NewSilence) => act('POST', 'silences', { body }));

export const useEndSilence = (id: string) => useAction(() => act('DELETE', `silences/${segment(id)}`));

export const useTestChannel = (name: string) =>
  useAction(async (): Promise<Delivery> => (await act('POST', `channels/${segment(name)}/test`)).json());

export const useForgetAgent = (name: string) => useAction(() => act('POST', `agents/${segment(name)}/forget`));
