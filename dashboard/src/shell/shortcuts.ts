import { useEffect, useEffectEvent, useRef } from 'react';
import { useNavigate } from 'react-router';
import { readPreference } from './preferences';
import { SECTIONS } from './sections';

export type Overlay = 'palette' | 'shortcuts' | null;

export const MODIFIER = /Mac|iPhone|iPad/.test(navigator.platform) ? '⌘' : 'Ctrl';

const SECOND_KEY_WITHIN_MS = 2000;

/** Moves the focus among the rows of the page's tables. */
function moveAmongRows(step: 1 | -1) {
  const rows = [...document.querySelectorAll<HTMLElement>('main .row-link')];
  const index = rows.findIndex((row) => (row.closest('tr') ?? row).contains(document.activeElement));
  rows[index === -1 ? 0 : index + step]?.focus();
}

export function useShortcuts(overlay: Overlay, show: (overlay: Overlay) => void) {
  const navigate = useNavigate();
  const goPressedAt = useRef(Number.NEGATIVE_INFINITY);

  function search() {
    const box = document.querySelector<HTMLElement>('main input[type="search"]');
    if (box) box.focus();
    else show('palette');
  }

  function actionFor(event: KeyboardEvent): (() => void) | undefined {
    // Autofill sends events without a key.
    const key = event.key?.toUpperCase();
    if (event.defaultPrevented || event.isComposing || event.altKey) return undefined;
    if (event.metaKey || event.ctrlKey)
      return key === 'K' && !event.shiftKey ? () => show(overlay === 'palette' ? null : 'palette') : undefined;
    const isTaken = event.target instanceof Element && event.target.closest('input, textarea, select, [role="dialog"]');
    if (isTaken || readPreference('letter-keys') === 'off') return undefined;

    const isSecond = event.timeStamp - goPressedAt.current < SECOND_KEY_WITHIN_MS;
    goPressedAt.current = key === 'G' ? event.timeStamp : Number.NEGATIVE_INFINITY;
    const section = SECTIONS.find(({ letter }) => letter === key);
    if (isSecond && section) return () => navigate(section.to);
    return { '/': search, '?': () => show('shortcuts'), J: () => moveAmongRows(1), K: () => moveAmongRows(-1) }[key];
  }

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });

  useEffect(() => {
    const listening = new AbortController();
    addEventListener('keydown', (event) => onKey(event), { signal: listening.signal });
    return () => listening.abort();
  }, []);
}
