export interface Gauge {
  name: string;
  read(): number | Promise<number>;
  /** Growth of less than this is noise, however small the figure. */
  noiseBytes: number;
}

const MOST_GROWTH = 0.05;

/**
 * Compares the last two fifths. The rest is the warm-up: each SDK remembers its latest 5,000 messages and tasks, and
 * grows until it has as many. Medians pass over the saw-tooth of garbage collection and sweeps.
 */
export function judgeFlatness(samples: number[], noiseBytes: number) {
  const fifth = Math.floor(samples.length / 5);
  const [before, last] = [median(samples.slice(-2 * fifth, -fifth)), median(samples.slice(-fifth))];
  const isFlat = last - before <= Math.max(noiseBytes, before * MOST_GROWTH);
  return { before, last, peak: Math.max(...samples), isFlat };
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] as number;
}
