const BYTES_IN_HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

/** A seeded sequence that is cheap enough to draw for every word: sfc32, whose 128 bits of state keep ids unique. */
export class Random {
  readonly #state: Int32Array;

  constructor(seed: number) {
    this.#state = Int32Array.of(0x9e3779b9, 0x243f6a88, seed, 1);
    for (let round = 0; round < 16; round++) this.bits();
  }

  bits(): number {
    const state = this.#state;
    const [b, c] = [state[1] as number, state[2] as number];
    const sum = ((state[0] as number) + b + (state[3] as number)) | 0;
    state[0] = b ^ (b >>> 9);
    state[1] = c + (c << 3);
    state[2] = ((c << 21) | (c >>> 11)) + sum;
    state[3] = (state[3] as number) + 1;
    return sum >>> 0;
  }

  between(low: number, high: number): number {
    return low + ((this.bits() + 0.5) / 2 ** 32) * (high - low);
  }

  /** As likely to fall in one octave as in another, as sizes and delays are. */
  skewed(low: number, high: number): number {
    return low * (high / low) ** this.between(0, 1);
  }

  /** Both ends included. */
  integer(low: number, high: number): number {
    return Math.floor(this.between(low, high + 1));
  }

  chance(probability: number): boolean {
    return this.between(0, 1) < probability;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.bits() % items.length] as Item;
  }

  hex(bytes: number): string {
    let digits = '';
    for (let byte = 0; byte < bytes; byte++) digits += BYTES_IN_HEX[this.bits() & 255];
    return digits;
  }

  uuid(): string {
    return `${this.hex(4)}-${this.hex(2)}-4${this.hex(2).slice(1)}-a${this.hex(2).slice(1)}-${this.hex(6)}`;
  }
}
