/** Made-up prose with the statistics of the real thing: Zipf's law, a vocabulary that keeps growing, and topics. */

import type { Random } from './traffic-random.js';

const COMMONEST = `the of and to a in is that for it with as on be are this by or from at not we you have an can will
  which was if has their all more but they one about each should when there also than been our other these would into
  only after some first may then between before because order report customer price change number account result time
  request data review policy service total question source summary schedule market payment product estimate contract
  delivery budget option reason detail period support record process quarter invoice supplier project risk`.split(
  /\s+/,
);

/** Nouns that are each in about a third of all messages. */
export const COMMON_WORDS = COMMONEST.slice(COMMONEST.indexOf('order'));

const SYLLABLES = `re in con de ter al ment pro ver an com es per ti or en ex la ing ar sta tion ma er di pre ri on ca
  ty ne lo si ble mo tra ate ic na ly po un le cor us ad fi ance mi el ent se pa ous vi tor ro ive su ge at ure ba ed`.split(
  /\s+/,
);
const FOREIGN = `café Zürich naïve São résumé München año größer € – “quoted” ✅ 東京 请确认订单 데이터 отчёт`.split(
  ' ',
);

/** Frequency falls as 1/rank up to here, and faster beyond, so that n words of text hold about n^0.55 distinct ones. */
const CORE_WORDS = 8000;
const TAIL_EXPONENT = 0.8;
const TAIL_SHARE = 0.06;

function spell(rank: number): string {
  let word = '';
  for (let rest = rank; rest > 0; rest = Math.floor(rest / SYLLABLES.length)) {
    word += SYLLABLES[rest % SYLLABLES.length];
  }
  return word;
}

const CORE = Array.from({ length: CORE_WORDS }, (_, rank) => COMMONEST[rank] ?? spell(rank));
/** A word fills as many slots as its frequency asks for. */
const SLOTS = Array.from({ length: 2 ** 17 }, (_, slot) => {
  return CORE[Math.floor(1.5 * (CORE_WORDS / 1.5) ** (slot / 2 ** 17) - 1.5)] as string;
});

/** Writes one conversation's messages, which keep coming back to the same few terms. */
export class Author {
  readonly #random: Random;
  readonly #terms: string[];

  constructor(random: Random) {
    this.#random = random;
    const name = () => CORE[Math.floor(random.skewed(COMMONEST.length, CORE_WORDS))];
    this.#terms = Array.from({ length: 14 }, (_, n) => (n % 2 ? `${name()} ${name()}` : `${this.#word()} ${name()}`));
  }

  /** A word that few other conversations have. */
  rareWord(): string {
    return spell(this.#random.integer(2e6, 1e7));
  }

  message(): string {
    return this.text(this.#random.skewed(500, 3900));
  }

  text(leastLength: number): string {
    const random = this.#random;
    const hasForeignWords = random.chance(0.25);
    let text = this.#sentence(hasForeignWords);
    while (text.length < leastLength) {
      text += random.chance(0.2) ? random.pick(['\n\n', '\n\n', '\n- ']) : ' ';
      text += this.#sentence(hasForeignWords);
    }
    return text;
  }

  #sentence(hasForeignWords: boolean): string {
    const random = this.#random;
    const first = this.#word();
    let sentence = first.charAt(0).toUpperCase() + first.slice(1);
    for (let left = random.integer(5, 20); left > 0; left--) {
      const roll = random.bits() % 100;
      if (roll < 14) sentence += ` ${random.pick(this.#terms)}`;
      else if (roll < 20) sentence += `, ${this.#word()}`;
      else if (roll === 20) sentence += ` ${Math.floor(random.skewed(1, 1e5))}`;
      else if (roll === 21 && hasForeignWords) sentence += ` ${random.pick(FOREIGN)}`;
      else if (roll === 22 && left % 3 === 0) sentence += ` "${this.#word()}"`;
      else sentence += ` ${this.#word()}`;
    }
    return sentence + (random.chance(0.1) ? '?' : '.');
  }

  #word(): string {
    const random = this.#random;
    const bits = random.bits();
    if (bits >= TAIL_SHARE * 2 ** 32) return SLOTS[bits % SLOTS.length] as string;
    return spell(Math.floor(CORE_WORDS * random.between(0, 1) ** (-1 / TAIL_EXPONENT)));
  }
}
