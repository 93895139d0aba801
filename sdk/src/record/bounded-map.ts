/** A map that forgets the entry written longest ago. */
export class BoundedMap<K, V> extends Map<K, V> {
  readonly #limit: number;
  /** Kept from one eviction to the next, since a new one has to step over all that was deleted. */
  #oldest?: Iterator<K>;

  constructor(limit: number) {
    super();
    this.#limit = limit;
  }

  override set(key: K, value: V): this {
    this.delete(key);
    // An iterator that is left idle would keep alive every table that the map has outgrown.
    this.#oldest = this.size >= this.#limit ? (this.#oldest ?? this.keys()) : undefined;
    if (this.#oldest) this.delete(this.#oldest.next().value as K);
    return super.set(key, value);
  }
}
