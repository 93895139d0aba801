export interface Gauge {
  name: string;
  read(): number | Promise<number>;
  /** Growth of less than this is noise, however small the figure. */
  noiseBytes: number;
}

const MOST_GROWTH = 0.05;

/** The first third is the warm-up. Medians pass over the saw-tooth of garbage collection and sweeps. */
export function judgeFlatness(samples: number[], noiseBytes: number) {
  const third = Math.floor(samples.length / 3);
  const [middle, last] = [median(samples.slice(-2 * third, -third)), median(samples.slice(-third))];
  const isFlat = last - middle <= Math.max(noiseBytes, middle * MOST_GROWTH);
  return { middle, last, peak: Math.max(...samples), isFlat };
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] as number;
}
