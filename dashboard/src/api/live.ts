import { type QueryClient, useQueryClient } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { apiUrl } from './client';
import { isAffected } from './queries';
import type { Change } from './types';

export type Connection = 'connecting' | 'live' | 'disconnected';

const REFRESH_PAUSE_MS = 600;
const RECONNECT_AFTER_MS = 2000;

/** Keeps every query on screen up to date, and says whether it can. */
export function useLiveUpdates(): Connection {
  const client = useQueryClient();
  const [connection, setConnection] = useState<Connection>('connecting');

  useEffect(() => {
    const refresh = createRefresher(client);
    let source: EventSource | undefined;
    let reconnect: number | undefined;

    function close() {
      source?.close();
      clearTimeout(reconnect);
    }

    function open() {
      close();
      // A browser allows six connections to a host: background tabs must not hold them all.
      if (document.hidden) return;
      source = new EventSource(apiUrl('events'));
      source.addEventListener('change', (event) => refresh((JSON.parse(event.data) as Change).traceIds));
      source.onopen = () => {
        setConnection('live');
        refresh('everything');
      };
      // EventSource gives up for good on an error status, such as a reverse proxy's 502.
      source.onerror = () => {
        close();
        setConnection('disconnected');
        reconnect = window.setTimeout(open, RECONNECT_AFTER_MS);
      };
    }

    open();
    document.addEventListener('visibilitychange', open);
    return () => {
      document.removeEventListener('visibilitychange', open);
      close();
    };
  }, [client]);

  return connection;
}

/** Refetches one round at a time, with a pause after each, so that a slow collector is asked less often. */
function createRefresher(client: QueryClient) {
  let due: { everything: boolean; traceIds: Set<string> } | undefined;
  let running = false;

  async function drain() {
    running = true;
    while (due) {
      // A request already under way may predate the change: let it land, then ask again.
      await client.refetchQueries({ fetchStatus: 'fetching' }, { cancelRefetch: false });
      const { everything, traceIds } = due;
      due = undefined;
      await client.invalidateQueries({ predicate: (query) => everything || isAffected(query, traceIds) });
      await new Promise((resolve) => setTimeout(resolve, REFRESH_PAUSE_MS));
    }
    running = false;
  }

  return (changed: string[] | 'everything') => {
    due ??= { everything: false, traceIds: new Set() };
    if (changed === 'everything') due.everything = true;
    else for (const id of changed) due.traceIds.add(id);
    if (!running) void drain();
  };
}
