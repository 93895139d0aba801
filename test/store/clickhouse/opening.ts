import { onTestFinished } from 'vitest';
import type { ClickHouseSettings } from '../../../collector/src/store/clickhouse/connection.js';
import { openClickHouseStore } from '../../../collector/src/store/clickhouse/store.js';
import { explainFault, isStoreFault, isWrongSetUp } from '../../../collector/src/store/faults.js';

export async function open(settings: ClickHouseSettings) {
  const store = await openClickHouseStore(settings);
  onTestFinished(() => store.close());
  return store;
}

export const faultOf = (work: Promise<unknown>) =>
  work.then(
    () => 'no fault',
    (error) =>
      isStoreFault(error) && !isWrongSetUp(error) ? explainFault(error) : `not a fault: ${error} ${error.cause}`,
  );

export const refusalOf = (settings: ClickHouseSettings) =>
  open(settings).then(
    () => 'opened',
    (error) => (isWrongSetUp(error) ? explainFault(error) : `not the set-up: ${error.cause}`),
  );
