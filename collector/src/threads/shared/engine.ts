/** One of the collectors that share a ClickHouse store. It starts, and stays up, while that is down. */

import { Unavailable } from '../../api/backend.js';
import type { Answer, QueryName } from '../../api/queries/index.js';
import type { Role } from '../../api/schemas/status.js';
import { readBookmark } from '../../store/copying.js';
import { explainFault, isStoreFault, isWrongSetUp } from '../../store/faults.js';
import type { Store } from '../../store/store.js';
import type { Engine } from '../backend.js';
import type { Hub } from '../hub.js';
import { KeptThread } from '../kept-thread.js';
import { openStore } from '../open-store.js';
import type { Reader } from '../reader.js';
import type { BackendSettings } from '../settings.js';
import { Thread } from '../thread.js';
import { Breaker } from './breaker.js';
import type { Ingester } from './ingester.js';
import { Liaison } from './liaison.js';
import { Office } from './office.js';

/** Requests wait for an insert together, so many more of them are in hand than SQLite's writer is given. */
const WRITER_BYTES = 16 * 1024 * 1024;

export async function startSharedEngine(initial: BackendSettings, hub: Hub, role: Role): Promise<Engine> {
  let settings = initial;
  let opening: Promise<Store> | undefined;
  const store = (): Promise<Store> => {
    opening ??= openStore(settings)
      .then(refuseHalfACopy)
      .catch((error) => {
        opening = undefined;
        throw error;
      });
    return opening;
  };

  const [reading, writing] = [new Breaker(), new Breaker()];
  let failure: unknown;
  let ingestFault: string | null = null;
  const noteFaults = (): void => {
    const outage = failure === undefined ? null : explainFault(failure);
    hub.noteFault('store', outage ?? ingestFault);
    reading.note(outage);
    writing.note(outage ?? ingestFault);
  };

  // The workers find the tables made, and are not started while the store is out.
  const ingester = new KeptThread<Ingester>(new URL('./ingester.js', import.meta.url), () => settings, {
    ...hub.offerTo('ingester'),
    noteFault(reason) {
      ingestFault = reason;
      noteFaults();
    },
  });
  const reader = new Thread<Reader>(new URL('../reader.js', import.meta.url), {
    settings: () => settings,
    onDeath: hub.warn,
  });
  const office = new Office(hub, () => settings);
  const liaison = new Liaison(role, {
    ...{ hub, office, store },
    exchanged(error) {
      failure = error;
      if (isStarted) noteFaults();
    },
  });

  async function close(): Promise<void> {
    await Promise.all([reader.close(), ingester.close(), office.close()]);
    await liaison.leave();
    await opening?.then((opened) => opened.close()).catch(() => {});
  }

  let isStarted = false;
  await liaison.start();
  if (failure !== undefined && (!isStoreFault(failure) || isWrongSetUp(failure))) {
    const refusal = new Error(explainFault(failure));
    await close();
    throw refusal;
  }
  isStarted = true;
  noteFaults();
  if (failure === undefined) await Promise.all([ingester.keep(), role === 'all' && reader.start().catch(() => {})]);

  /** An ingest collector answers this one query, and does without a reader. */
  async function findCommands(_: QueryName, [instanceId]: unknown[]): Promise<Answer> {
    const queries = await import('../../api/queries/findings.js');
    return queries.findCommands(await store(), instanceId as string).then(
      (result) => ({ result }),
      (error) => Promise.reject(isStoreFault(error) ? new Unavailable(explainFault(error)) : error),
    );
  }
  const query: Engine['query'] =
    role === 'ingest' ? findCommands : (name, args) => reader.use((remote) => remote.query(name, args));

  return {
    writerBytes: WRITER_BYTES,
    async ingest(request) {
      const result = await liaison.whileStoring(writing.run(() => ingester.use((remote) => remote.ingest(request))));
      if (result.outcome === 'stored') liaison.storedMs = Date.now();
      return result;
    },
    excuse: (who) => liaison.excuse(who),
    import: (file) => reading.run(() => hub.lend(file, (id) => office.use((keeper) => keeper.import(id)))),
    query: (name, args) => reading.run(() => query(name, args)),
    act: (name, args) => reading.run(() => office.use((keeper) => keeper.act(name, args))),
    checkReady: () => writing.run(async () => {}),
    company: () => liaison.company,
    shareRefusing(refusing) {
      liaison.refusing = refusing;
    },
    async configure(changed) {
      settings = changed;
      if (!office.isHeld) return;
      await reading
        .run(() => office.use((keeper) => keeper.configure(changed)))
        .catch((error) => {
          if (!(error instanceof Unavailable)) throw error;
          // The next keeper begins with these settings.
          office.restart();
        });
    },
    close,
  };
}

/** Its monitor would judge old traces afresh, and page for them. */
async function refuseHalfACopy(store: Store): Promise<Store> {
  try {
    if (!(await readBookmark(store))?.stage) return store;
    throw new Error('a copy into it is unfinished. Let "a2ascope copy" finish, or drop the database');
  } catch (error) {
    await store.close();
    throw error;
  }
}
