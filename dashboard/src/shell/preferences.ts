type Preference = 'theme' | 'letter-keys';

/** Where storage is blocked, a choice lasts as long as the page. */
const chosen = new Map<Preference, string>();

export function readPreference(name: Preference): string {
  try {
    return localStorage.getItem(`a2ascope.${name}`) ?? '';
  } catch {
    return chosen.get(name) ?? '';
  }
}

export function savePreference(name: Preference, value: string) {
  try {
    localStorage.setItem(`a2ascope.${name}`, value);
  } catch {
    chosen.set(name, value);
  }
}
