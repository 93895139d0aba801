import { type Fact, UNJUDGED_ENDINGS } from '../../findings/memory.js';
import { type Database, together } from './database.js';
import { getEntries, saveEntries } from './entries.js';
import { getUnjudged, setUnjudged } from './instances.js';

/** These are kept with their instances. */
const isEnding = (shelf: string): boolean => shelf === UNJUDGED_ENDINGS.name;

export function saveFacts(db: Database, facts: Fact[]): Promise<void> {
  const endings = facts.filter(({ shelf }) => isEnding(shelf));
  return together(
    saveEntries(
      db,
      facts.flatMap((fact) => (isEnding(fact.shelf) ? [] : { ...fact, sort: 'fact' as const })),
    ),
    setUnjudged(db, new Map(endings.map(({ key, value }) => [key, value !== undefined]))),
  );
}

export async function getFacts(db: Database, shelf: string | undefined): Promise<Fact[]> {
  const [entries, endings] = await Promise.all([
    getEntries(db, 'fact', { shelf }),
    shelf === undefined || isEnding(shelf) ? getUnjudged(db) : [],
  ]);
  return [
    ...entries.map((entry) => ({ shelf: entry.shelf, key: entry.key, value: entry.value })),
    ...endings.map((key) => ({ shelf: UNJUDGED_ENDINGS.name, key, value: true })),
  ];
}
