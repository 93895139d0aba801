/** The thread that has the duties of a shared store. It lives for as long as its collector holds the lease. */

import type { Store } from '../../store/store.js';
import { type Duties, takeUpDuties } from '../duties.js';
import type { Main } from '../hub.js';
import { openStore } from '../open-store.js';
import type { BackendSettings } from '../settings.js';
import { type Lifecycle, serveThread } from '../thread.js';
import { Lease, LeaseLapsed } from './lease.js';
import { Turns } from './turns.js';

export interface Keeper extends Lifecycle<{ settings: BackendSettings; lease: SharedArrayBuffer }>, Duties {
  /** Excuses the instances that have not been heard since. */
  excuseUnheard(sinceMs: number): Promise<void>;
}

let store: Store;
let duties: Awaited<ReturnType<typeof takeUpDuties>>;

const main: Main = serveThread<Main, Keeper>({
  async open({ settings, lease: memory }) {
    const [lease, turns] = [new Lease(memory), new Turns()];
    const checkLease = (): void => {
      if (!lease.isHeld) throw new LeaseLapsed();
    };
    store = await openStore(settings);
    const nextTurn = (): Promise<void> => turns.run(async () => {});
    duties = await takeUpDuties(turns.guard(store, checkLease), settings, main, { nextTurn, checkLease });
  },

  async excuseUnheard(sinceMs) {
    const instances = await store.getInstances({ heardSinceMs: Date.now() });
    await duties.excuse(instances.flatMap(({ instanceId, heardMs }) => (heardMs < sinceMs ? instanceId : [])));
  },

  configure: (settings) => duties.configure(settings),
  excuse: (who) => duties.excuse(who),
  import: (uploadId) => duties.import(uploadId),
  act: (name, args) => duties.act(name, args),

  async close() {
    await duties.stop();
    await store.close();
  },
});
