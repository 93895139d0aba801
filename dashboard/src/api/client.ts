import { QueryCache, QueryClient } from '@tanstack/react-query';
import type { Problem } from './types';

export type Params = Record<string, string | number | boolean | null | undefined>;

/** The collector answered, and said no. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function isNotFound(error: unknown): boolean {
  return error instanceof ApiError && error.status === 404;
}

export function apiUrl(path: string, params: Params = {}): URL {
  const url = new URL(`api/v1/${path}`, document.baseURI);
  for (const [name, value] of Object.entries(params)) {
    if (value !== undefined && value !== null && value !== '') url.searchParams.set(name, String(value));
  }
  return url;
}

export async function get<Body>(path: string, params?: Params): Promise<Body> {
  return (await accepted(await fetch(apiUrl(path, params)))).json();
}

/** Asks the collector to change something. */
export async function act(
  method: 'POST' | 'PUT' | 'DELETE',
  path: string,
  { params, body }: { params?: Params; body?: object } = {},
) {
  const content = body && { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  return accepted(await fetch(apiUrl(path, params), { method, ...content }));
}

async function accepted(response: Response): Promise<Response> {
  if (response.ok) return response;
  const problem: Partial<Problem> = await response.json().catch(() => ({}));
  throw new ApiError(response.status, problem.message ?? `HTTP ${response.status}`);
}

export const SESSION_KEY = ['session'];

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError(error) {
      // The login has run out, or its token was withdrawn.
      if (error instanceof ApiError && error.status === 401)
        void queryClient.invalidateQueries({ queryKey: SESSION_KEY });
    },
  }),
  defaultOptions: {
    queries: {
      retry: (failures, error) => failures < 1 && !(error instanceof ApiError && error.status < 500),
      // Changes are pushed, but time ranges slide and health ages without any.
      refetchInterval: 30_000,
      // A collector on this machine is in reach even when the browser is offline.
      networkMode: 'always',
    },
  },
});
