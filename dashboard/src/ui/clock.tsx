import { useSyncExternalStore } from 'react';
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

/** A running count of whole seconds. */
export function Elapsed({ since }: { since: string }) {
  const now = useSyncExternalStore(subscribe, currentSecond);
  const seconds = Math.round((now - Date.parse(since)) / 1000);
  return seconds < 1 ? '<1 s' : formatDuration(seconds * 1000);
}
