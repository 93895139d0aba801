import { useQuery } from '@tanstack/react-query';
import { useAction } from './actions';
import { act, get, SESSION_KEY } from './client';
import type { Session } from './types';

export const useSession = () =>
  useQuery({ queryKey: SESSION_KEY, queryFn: () => get<Session>('session'), retry: false });

export const useLogIn = () => useAction((token: string) => act('POST', 'session', { body: { token } }));

/** Reloads, so that nothing that was read stays in the page. */
export const useLogOut = () => useAction(() => act('DELETE', 'session').then(() => location.reload()));
