/** What one collector does for a whole store: the monitor, alerting, retention, and the changes that users ask for. */

import { Alerting } from '../alerts/schedule.js';
import type { Outcome } from '../api/actions/desk.js';
import type { ActionName } from '../api/actions/index.js';
import type { Imported } from '../import/import-file.js';
import { Monitor } from '../monitor/monitor.js';
import { runMonitor } from '../monitor/schedule.js';
import { Retention } from '../retention/retention.js';
import { savePrices } from '../store/knowledge.js';
import type { Store } from '../store/store.js';
import type { Main } from './hub.js';
import { openInHand } from './in-hand.js';
import type { BackendSettings } from './settings.js';
import { StoreHealth } from './store-health.js';

/** Whose silence until now means nothing. */
export type Excused = 'everyone' | string[];

/** What the thread that has the duties offers the main thread. */
export interface Duties {
  configure(settings: BackendSettings): Promise<void>;
  excuse(who: Excused): Promise<void>;
  import(uploadId: number): Promise<Imported>;
  act(name: ActionName, args: unknown[]): Promise<Outcome>;
}

/** For a store whose calls take time. SQLite's are over before anything else can happen, and it has one collector. */
interface Guards {
  /** Resolves when nothing else is half-way through its work. */
  nextTurn(): Promise<void>;
  /** Throws if another collector may have taken over. */
  checkLease(): void;
}

const AWAKE_MS = 500;

const UNGUARDED: Guards = { nextTurn: async () => {}, checkLease() {} };

export async function takeUpDuties(
  store: Store,
  initial: BackendSettings,
  main: Main,
  guards?: Guards,
): Promise<Duties & { health: StoreHealth; stop(): Promise<void> }> {
  const { nextTurn, checkLease } = guards ?? UNGUARDED;
  const inHand = openInHand(initial.dataFolder);
  const monitor = new Monitor(store, initial, main.warn, inHand);
  const health = new StoreHealth(store, (reason) => {
    monitor.roster.wasDeaf(Date.now());
    main.noteFault(reason);
  });
  const alerting = new Alerting(store, {
    // Asked before each round of sending.
    judged() {
      checkLease();
      return monitor.judged;
    },
    changed: () => main.changed([]),
    warn: main.warn,
  });
  const retention = new Retention(store, monitor, main);

  async function configure(settings: BackendSettings): Promise<void> {
    await store.saveMutes('configuration', settings.mutes);
    await savePrices(store, settings.prices);
    monitor.configure(settings);
    await retention.configure(settings.retention);
    if (settings.alerting) await alerting.configure(settings.alerting);
    main.changed([]);
  }

  async function* upload(id: number): AsyncGenerator<Uint8Array> {
    for (let bytes = await main.readUpload(id); bytes; bytes = await main.readUpload(id)) yield bytes;
  }

  let measured = { backlog: 0, recordsRead: 0 };
  /** A monitor that had caught up, and has found nothing since, need not ask. */
  async function measureBacklog(): Promise<number> {
    const { recordsRead } = monitor;
    if (measured.backlog > 0 || measured.recordsRead !== recordsRead)
      measured = { backlog: await store.getBacklog(), recordsRead };
    return measured.backlog;
  }

  await configure(initial);
  const awake = guards && setInterval(() => monitor.roster.isAwake(Date.now()), AWAKE_MS);
  const stopMonitor = runMonitor(monitor, {
    changed: main.changed,
    warn: main.warn,
    stepped: async () => void main.noteBacklog(await measureBacklog()),
    failed: (error) => health.note(error),
  });

  return {
    health,
    configure,

    async excuse(who) {
      if (who === 'everyone') monitor.roster.wasDeaf(Date.now());
      else monitor.roster.heldUp(who, Date.now());
    },

    async import(uploadId) {
      const { importFile } = await import('../import/import-file.js');
      return importFile(store, monitor, upload(uploadId));
    },

    async act(name, args) {
      const { runAction } = await import('../api/actions/index.js');
      await nextTurn();
      const outcome = await runAction({ store, monitor, alerting, retention }, name, args);
      if ('result' in outcome) main.changed(outcome.traceIds ?? []);
      return outcome;
    },

    async stop() {
      clearInterval(awake);
      await retention.stop();
      await stopMonitor();
      health.stop();
      inHand.close();
      await alerting.stop();
    },
  };
}
