/** Pieces of the sentences in findings. */

export function callerName(caller: string | null): string {
  return caller ?? 'an unobserved caller';
}

/** For the start of a sentence. An agent's own name is never changed. */
export function callerAtStart(caller: string | null): string {
  return caller ?? 'An unobserved caller';
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

/** `a, b and c`, or `a, b, c and 4 more`. */
export function listOf(items: string[], most = 4): string {
  const shown = items.length > most ? [...items.slice(0, most - 1), `${items.length - most + 1} more`] : items;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : (shown[0] ?? '');
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 120_000) return `${Number((ms / 1000).toFixed(ms < 10_000 ? 1 : 0))} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${Math.round(ms / 3_600_000)} h`;
}

/** An agent's own words, on one short line. Only these are ever put in “curly quotes”, so that they can be left out. */
export function quote(text: string, most = 140): string {
  const characters = [
    ...text
      .slice(0, most * 4)
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .replace(/[“”]/g, '"')
      .trim()
      // The sentence around it has its own.
      .replace(/(?<!\.)\.$/, ''),
  ];
  return `“${characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : characters.join('')}”`;
}

/** For a channel that must not be sent what agents said. */
export function withoutQuotes(text: string): string {
  return text.replace(/“[^“”]*”/g, '[words left out]');
}
