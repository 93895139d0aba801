import { type KeyboardEvent, useEffect, useRef } from 'react';

/** A ref for a scrolling pane, which brings its `data-id` element into view whenever the selection changes. */
export function useRevealSelected(selectedId: string | null) {
  const pane = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = pane.current;
    const target = selectedId && element?.querySelector(`[data-id="${CSS.escape(selectedId)}"]`);
    if (!element || !target) return;
    const view = element.getBoundingClientRect();
    const box = target.getBoundingClientRect();
    const top = view.top + (Number.parseFloat(getComputedStyle(element).scrollPaddingTop) || 0);
    const visible =
      box.height > view.height / 2
        ? box.top < view.bottom && box.bottom > top
        : box.top >= top && box.bottom <= view.bottom;
    // Not scrollIntoView, which would move the whole page where the panes are stacked.
    if (!visible) element.scrollBy({ top: box.top - view.top - view.height / 3 });
  }, [selectedId]);
  return pane;
}

/** Arrow keys, Home and End move the selection among sibling buttons. */
export function moveAmongSiblings(event: KeyboardEvent<HTMLElement>) {
  const row = event.currentTarget;
  const destinations: Record<string, Element | null | undefined> = {
    ArrowDown: row.nextElementSibling,
    ArrowUp: row.previousElementSibling,
    Home: row.parentElement?.firstElementChild,
    End: row.parentElement?.lastElementChild,
  };
  const destination = destinations[event.key];
  if (!(destination instanceof HTMLButtonElement)) return;
  event.preventDefault();
  destination.focus();
  destination.click();
}
