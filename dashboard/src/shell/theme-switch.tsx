import { SunMoon } from 'lucide-react';
import '../ui/controls.css';

const STORAGE_KEY = 'a2ascope.theme';

const root = document.documentElement;

export function applySavedTheme() {
  try {
    const saved = localStorage.getItem(STORAGE_KEY);
    if (saved) root.dataset.theme = saved;
  } catch {
    // Storage is blocked: the system's theme applies.
  }
}

function switchTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (root.dataset.theme ?? system) === 'dark' ? 'light' : 'dark';
  // Going back to the system's theme means following it again.
  if (next === system) delete root.dataset.theme;
  else root.dataset.theme = next;
  try {
    localStorage.setItem(STORAGE_KEY, root.dataset.theme ?? '');
  } catch {
    // Storage is blocked: the choice lasts as long as the page.
  }
}

export function ThemeSwitch() {
  return (
    <button type="button" className="icon-button" onClick={switchTheme} title="Switch theme" aria-label="Switch theme">
      <SunMoon />
    </button>
  );
}
