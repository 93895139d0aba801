import { createContext, use, useSyncExternalStore } from 'react';
import { formatDuration } from '../format/quantities';
import { formatAge, formatExact } from '../format/times';

function subscribe(onTick: () => void) {
  const timer = setInterval(onTick, 1000);
  return () => clearInterval(timer);
}

const currentSecond = () => Math.floor(Date.now() / 1000) * 1000;

export function Age({ at }: { at: string }) {
  const age = useSyncExternalStore(subscribe, () => formatAge(at, currentSecond()));
  return (
    <time dateTime={at} title={formatExact(at)}>
      {age}
    </time>
  );
}

/** The moment at which imported history stands still. */
export const StoppedAt = createContext<number | null>(null);

/** A running count of whole seconds. */
export function Elapsed({ since }: { since: string }) {
  const ticking = useSyncExternalStore(subscribe, currentSecond);
  const now = use(StoppedAt) ?? ticking;
  const seconds = Math.round((now - Date.parse(since)) / 1000);
  return seconds < 1 ? '<1 s' : formatDuration(seconds * 1000);
}
