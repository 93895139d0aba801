import { useMutation, useQueryClient } from '@tanstack/react-query';
import { act } from './client';
import type { MuteTarget } from './types';

/** Stays pending until the page shows its effect. A refusal also means that the page was out of date. */
export function useAction<Input = void, Result = unknown>(run: (input: Input) => Promise<Result>) {
  const client = useQueryClient();
  return useMutation({ mutationFn: run, onSettled: () => client.invalidateQueries(), networkMode: 'always' });
}

export const useBreakDeadlock = (id: string) =>
  useAction(() => act('POST', `findings/${encodeURIComponent(id)}/break`));

export const useSetMuted = ({ kind, agent }: MuteTarget) =>
  useAction((muted: boolean) =>
    muted ? act('POST', 'mutes', { body: { kind, agent } }) : act('DELETE', 'mutes', { params: { kind, agent } }),
  );

export const useSetOffFault = (id: string) => useAction(() => act('POST', `demo/faults/${encodeURIComponent(id)}`));
