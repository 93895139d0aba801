import { Unavailable } from '../../api/backend.js';
import type { Hub } from '../hub.js';
import { forgetInHand } from '../in-hand.js';
import { KeptThread } from '../kept-thread.js';
import type { BackendSettings } from '../settings.js';
import type { Keeper } from './keeper.js';
import type { Lease } from './lease.js';

const SOURCE = 'keeper';

/** Has a thread do the duties for as long as one lease lasts. The next gets a new thread, which knows only the store. */
export class Office {
  readonly #hub: Hub;
  readonly #settings: () => BackendSettings;
  #term: { lease: Lease; keeper: KeptThread<Keeper> } | undefined;
  #changing: Promise<void> = Promise.resolve();
  #isClosed = false;

  constructor(hub: Hub, settings: () => BackendSettings) {
    this.#hub = hub;
    this.#settings = settings;
  }

  get isHeld(): boolean {
    return this.#term !== undefined;
  }

  follow(lease: Lease | undefined): void {
    if (this.#isClosed || lease === this.#term?.lease) return;
    const ended = this.#term;
    const begun = lease && { lease, keeper: this.#keeperFor(lease) };
    this.#term = begun;
    const wasEnded = ended?.keeper.abandon();
    this.#changing = this.#changing.then(async () => {
      await wasEnded;
      if (ended) forgetInHand(this.#settings().dataFolder);
      this.#hub.noteFault(SOURCE, null);
      void begun?.keeper.keep();
    });
  }

  /** Begins again from what is stored, under the same lease. */
  restart(): void {
    const lease = this.#term?.lease;
    this.follow(undefined);
    this.follow(lease);
  }

  async use<Result>(call: (keeper: Keeper) => Promise<Result>): Promise<Result> {
    await this.#changing;
    if (!this.#term) throw new Unavailable('This collector stands by. Make changes at the one that monitors the store');
    return this.#term.keeper.use(call);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#changing;
    await this.#term?.keeper.close();
  }

  #keeperFor({ memory }: Lease): KeptThread<Keeper> {
    const settings = () => ({ settings: this.#settings(), lease: memory });
    return new KeptThread<Keeper>(new URL('./keeper.js', import.meta.url), settings, this.#hub.offerTo(SOURCE));
  }
}
