import {
  BellOff,
  GitCompareArrows,
  History,
  Keyboard,
  ListChecks,
  type LucideIcon,
  Megaphone,
  Moon,
  Plus,
  Send,
  Sun,
  SunMoon,
  Upload,
} from 'lucide-react';
import { paths } from './paths';
import { SECTIONS } from './sections';
import type { Overlay } from './shortcuts';
import { chooseTheme } from './theme-switch';

export interface Command {
  label: string;
  Icon: LucideIcon;
  keys?: string[];
  /** A path to go to, or something to do. */
  effect: string | ((show: (overlay: Overlay) => void) => void);
}

export const PAGES: Command[] = SECTIONS.map(({ to, label, Icon, letter }) => ({
  label,
  Icon,
  keys: ['G', letter],
  effect: to,
}));

export const ACTIONS: Command[] = [
  { label: 'Keyboard shortcuts', Icon: Keyboard, keys: ['?'], effect: (show) => show('shortcuts') },
  { label: 'Light theme', Icon: Sun, effect: () => chooseTheme('light') },
  { label: 'Dark theme', Icon: Moon, effect: () => chooseTheme('dark') },
  { label: "System's theme", Icon: SunMoon, effect: () => chooseTheme('') },
  { label: 'Import a file', Icon: Upload, effect: paths.conversations({ dialog: 'import' }) },
  { label: 'Compare conversations', Icon: GitCompareArrows, effect: paths.compare() },
  { label: 'New alert rule', Icon: Plus, effect: paths.alerts({ view: 'rules', new: 'true' }) },
  { label: 'New silence', Icon: BellOff, effect: paths.alerts({ view: 'silences', silence: 'new' }) },
  { label: 'Alert history', Icon: History, effect: paths.alerts({ view: 'history' }) },
  { label: 'Alert rules', Icon: ListChecks, effect: paths.alerts({ view: 'rules' }) },
  { label: 'Silences', Icon: BellOff, effect: paths.alerts({ view: 'silences' }) },
  { label: 'Channels', Icon: Megaphone, effect: paths.alerts({ view: 'channels' }) },
  { label: 'Deliveries', Icon: Send, effect: paths.alerts({ view: 'deliveries' }) },
];

/** The items whose label holds every word. An exact label comes first, then those that start with the text. */
export function matching<Item>(items: Item[], text: string, labelOf: (item: Item) => string): Item[] {
  const wanted = text.toLowerCase();
  const words = wanted.split(/\s+/);
  const rank = (label: string) => (label === wanted ? 0 : label.startsWith(wanted) ? 1 : 2);
  return items
    .map((item) => ({ item, label: labelOf(item).toLowerCase() }))
    .filter(({ label }) => words.every((word) => label.includes(word)))
    .sort((a, b) => rank(a.label) - rank(b.label))
    .map(({ item }) => item);
}

export const isTraceId = (text: string) => /^[\da-f]{32}$/i.test(text);

/** Ids are chosen by agents, so this only decides what is offered first. */
export const looksLikeId = (text: string) => text.length >= 8 && /\d/.test(text) && !/\s/.test(text);
