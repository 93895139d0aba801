import { useQuery } from '@tanstack/react-query';
import type { Keeping, Retention } from '../../../collector/src/api/schemas/retention';
import { useAction } from './actions';
import { act, get } from './client';

const pathOf = (id: string) => `conversations/${encodeURIComponent(id)}`;

export const useRetention = () => useQuery({ queryKey: ['retention'], queryFn: () => get<Retention>('retention') });

export const useKeeping = (id: string) =>
  useQuery({ queryKey: ['keeping', id], queryFn: () => get<Keeping>(`${pathOf(id)}/retention`) });

export const useSetPinned = (id: string) =>
  useAction((pinned: boolean) => act(pinned ? 'PUT' : 'DELETE', `${pathOf(id)}/pin`));

export const useDeleteConversation = (id: string) => useAction(() => act('DELETE', pathOf(id)));
