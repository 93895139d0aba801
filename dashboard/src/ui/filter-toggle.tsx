import type { ReactNode } from 'react';
import { useUrlState } from './url-state';

/** Null when it is off, so that a request leaves it out. */
export const readToggle = (search: URLSearchParams, name: string) => search.get(name) === 'true' || null;

/** A filter of a list that is on or off, as the URL's parameter `name`. */
export function FilterToggle({ name, children }: { name: string; children: ReactNode }) {
  const [search, update] = useUrlState();
  const isOn = readToggle(search, name) ?? false;
  return (
    <button
      type="button"
      className="button"
      aria-pressed={isOn}
      onClick={() => update({ [name]: isOn ? null : 'true', cursor: null })}
    >
      {children}
    </button>
  );
}
