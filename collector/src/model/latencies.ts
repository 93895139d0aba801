/**
 * How many sends took each time, packed so that thousands of rollups add up in a moment. An entry is two little-endian
 * 16-bit integers: a time's code and a count. Entries may repeat and counts may be negative, so joining two lists adds
 * them. The SQLite store keeps these bytes: never change what they mean.
 */

const ENTRY_BYTES = 4;
const MOST = 0x7fff;
/** Times have three significant digits, so each power of ten has the codes for 100 to 999. */
const CODES_PER_DECADE = 900;
const LEAST_EXPONENT = -3;
const POWERS = Array.from({ length: 40 }, (_, exponent) => Number(`1e${exponent}`));

function timesTenTo(value: number, exponent: number): number {
  // Dividing by an exact power rounds as parsing the decimal would.
  return exponent < 0 ? value / (POWERS[-exponent] as number) : value * (POWERS[exponent] as number);
}

function codeOf(ms: number): number {
  if (ms < 0) return -codeOf(-ms);
  const exponent = Math.floor(Math.log10(ms) + 1e-9);
  if (!(exponent >= LEAST_EXPONENT)) return 0;
  const digits = Math.round(timesTenTo(ms, 2 - exponent));
  return Math.min(MOST, (exponent - LEAST_EXPONENT) * CODES_PER_DECADE + digits - 99) || MOST;
}

function msOf(code: number): number {
  if (code <= 0) return code && -msOf(-code);
  const decade = Math.floor((code - 1) / CODES_PER_DECADE);
  return timesTenTo(code - decade * CODES_PER_DECADE + 99, decade + LEAST_EXPONENT - 2);
}

const int16At = (bytes: Uint8Array, at: number): number =>
  (((bytes[at + 1] as number) << 24) >> 16) | (bytes[at] as number);

function addEntry(numbers: number[], code: number, count: number): void {
  for (let left = count; left !== 0; ) {
    const part = Math.max(-MOST, Math.min(MOST, left));
    numbers.push(code, part);
    left -= part;
  }
}

function toBytes(numbers: number[]): Uint8Array {
  const bytes = new Uint8Array(numbers.length * 2);
  for (let index = 0; index < numbers.length; index++) {
    bytes[2 * index] = numbers[index] as number;
    bytes[2 * index + 1] = (numbers[index] as number) >> 8;
  }
  return bytes;
}

export function packLatencies(countsByMs: Iterable<[number, number]>): Uint8Array {
  const numbers: number[] = [];
  for (const [ms, count] of countsByMs) addEntry(numbers, codeOf(ms), count);
  return toBytes(numbers);
}

/** By code. It is all zeros between merges. */
const sums = new Float64Array(2 * MOST + 1);

/** The sum of the lists, with the shortest time first and no count of zero. */
export function mergeLatencies(lists: Uint8Array[]): Uint8Array {
  let [least, most] = [MOST, -MOST];
  for (const bytes of lists) {
    for (let at = 0; at < bytes.length; at += ENTRY_BYTES) {
      const code = int16At(bytes, at);
      sums[MOST + code] = (sums[MOST + code] as number) + int16At(bytes, at + 2);
      if (code < least) least = code;
      if (code > most) most = code;
    }
  }
  const numbers: number[] = [];
  for (let code = least; code <= most; code++) {
    const count = sums[MOST + code] as number;
    if (count === 0) continue;
    addEntry(numbers, code, count);
    sums[MOST + code] = 0;
  }
  return toBytes(numbers);
}

export function unpackLatencies(merged: Uint8Array): Map<number, number> {
  const counts = new Map<number, number>();
  for (let at = 0; at < merged.length; at += ENTRY_BYTES) {
    const ms = msOf(int16At(merged, at));
    counts.set(ms, (counts.get(ms) ?? 0) + int16At(merged, at + 2));
  }
  return counts;
}

/** By nearest rank. */
export function percentileOf(merged: Uint8Array, percent: number): number | null {
  let count = 0;
  for (let at = 0; at < merged.length; at += ENTRY_BYTES) count += int16At(merged, at + 2);
  let remaining = Math.ceil((count * percent) / 100);
  for (let at = 0; at < merged.length; at += ENTRY_BYTES) {
    remaining -= int16At(merged, at + 2);
    if (remaining <= 0) return msOf(int16At(merged, at));
  }
  return null;
}
