import type { AlertingSettings } from '../alerts/alerter.js';
import type { PriceSpec } from '../api/schemas/prices.js';
import type { Mute } from '../findings/finding.js';
import type { WatchSettings } from '../monitor/watch.js';
import type { RetentionSettings } from '../retention/policy.js';
import type { ClickHouseSettings } from '../store/clickhouse/connection.js';

export interface BackendSettings extends WatchSettings {
  dataFolder: string;
  /** Without them, the store is SQLite's file in the data folder. */
  clickHouse?: ClickHouseSettings;
  mutes: Mute[];
  prices: PriceSpec[];
  /** Without them, nothing expires. */
  retention?: RetentionSettings;
  /** Until there are any, nothing is alerted. */
  alerting: AlertingSettings | undefined;
}
