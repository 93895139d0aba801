import { useCallback } from 'react';
import { useLocation, useNavigate } from 'react-router';

export type UrlChanges = Record<string, string | null>;

/** The query string as a page's state. An empty value removes its parameter. */
export function useUrlState() {
  const { search } = useLocation();
  const navigate = useNavigate();
  const update = useCallback(
    (changes: UrlChanges, options: { replace?: boolean } = {}) => {
      // The address bar is ahead of the last render when two changes come close together.
      const next = new URLSearchParams(window.location.search);
      for (const [name, value] of Object.entries(changes)) {
        if (value) next.set(name, value);
        else next.delete(name);
      }
      void navigate({ search: next.toString() }, { ...options, preventScrollReset: !changes.cursor });
    },
    [navigate],
  );
  return [new URLSearchParams(search), update] as const;
}
