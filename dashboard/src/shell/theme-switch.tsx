import { SunMoon } from 'lucide-react';
import { readPreference, savePreference } from './preferences';
import '../ui/controls.css';

const root = document.documentElement;

function apply(theme: string) {
  if (theme) root.dataset.theme = theme;
  else delete root.dataset.theme;
}

export function applySavedTheme() {
  apply(readPreference('theme'));
  // Another tab has chosen.
  addEventListener('storage', () => apply(readPreference('theme')));
}

/** With none, the system's applies. */
export function chooseTheme(theme: 'light' | 'dark' | '') {
  apply(theme);
  savePreference('theme', theme);
}

function switchTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (root.dataset.theme ?? system) === 'dark' ? 'light' : 'dark';
  // Going back to the system's theme means following it again.
  chooseTheme(next === system ? '' : next);
}

export function ThemeSwitch() {
  return (
    <button type="button" className="icon-button" onClick={switchTheme} title="Switch theme" aria-label="Switch theme">
      <SunMoon />
    </button>
  );
}
