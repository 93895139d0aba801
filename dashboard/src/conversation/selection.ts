import { useCallback, useMemo } from 'react';
import type { Moment } from '../../../collector/src/story/moments';
import { useUrlState } from '../ui/url-state';
import { momentOfCall } from './evidence';

/** A moment; a call; or a row of the waterfall, with the call that it lies in. */
export type Target = { step: string } | { call: string } | { span: string; call: string | null };

export const NO_SELECTION = { step: null, call: null, span: null };

/** The one selection that all views share. It lives in the URL, and `fallback` stands in while that names none. */
export function useSelection(moments: Moment[], fallback: Moment | undefined) {
  const [search, update] = useUrlState();
  const [step, call, span] = [search.get('step'), search.get('call'), search.get('span')];
  const moment = useMemo(
    () => (step || call || span ? (moments.find(({ id }) => id === step) ?? momentOfCall(moments, call)) : fallback),
    [moments, step, call, span, fallback],
  );
  const select = useCallback((target: Target) => update({ ...NO_SELECTION, ...target }, { replace: true }), [update]);
  return {
    moment: moment ?? null,
    callId: call ?? moment?.callId ?? null,
    spanId: span,
    select,
    onSelect: useCallback((step: string) => select({ step }), [select]),
    onSelectCall: useCallback((call: string) => select({ call }), [select]),
    onInspect: useCallback((target: Target) => update({ ...NO_SELECTION, ...target, pane: 'details' }), [update]),
  };
}

export type Selection = ReturnType<typeof useSelection>;
