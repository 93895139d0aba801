import { useState } from 'react';
import './controls.css';

/** The first few items, and the button that shows the others. */
export function useFirst<Item>(items: Item[], count: number) {
  const [all, setAll] = useState(false);
  const button = items.length > count && (
    <button type="button" className="link show-more" aria-expanded={all} onClick={() => setAll(!all)}>
      {all ? 'Show fewer' : `Show ${items.length - count} more`}
    </button>
  );
  return [all ? items : items.slice(0, count), button] as const;
}
