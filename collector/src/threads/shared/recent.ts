/** A reader may miss a note or two, so each repeats this much. */
const REPEATED_MS = 3000;
const MOST_IDS = 500;

/** The ids that have come up lately, for a note. */
export class Recent {
  readonly #addedAt = new Map<string, number>();
  #allAt = Number.NEGATIVE_INFINITY;

  add(ids: string[] | 'everyone'): void {
    const now = performance.now();
    if (ids === 'everyone') this.#allAt = now;
    else for (const id of ids.slice(0, MOST_IDS + 1)) this.#addedAt.set(id, now);
  }

  /** 'everyone' also stands for too many to list. */
  list(): string[] | 'everyone' {
    const since = performance.now() - REPEATED_MS;
    for (const [id, addedAt] of this.#addedAt) if (addedAt < since) this.#addedAt.delete(id);
    return this.#allAt >= since || this.#addedAt.size > MOST_IDS ? 'everyone' : [...this.#addedAt.keys()];
  }
}
