/** The contract that every storage engine keeps. Nothing above it may assume a transaction. */

import type { AlertStore } from './contract/alerts.js';
import type { FindingStore } from './contract/findings.js';
import type { ImportStore } from './contract/imports.js';
import type { MonitorStore } from './contract/monitor.js';
import type { QueryStore } from './contract/queries.js';
import type { RecordStore } from './contract/records.js';
import type { RetentionStore } from './contract/retention.js';

export interface Store
  extends RecordStore,
    ImportStore,
    MonitorStore,
    FindingStore,
    AlertStore,
    QueryStore,
    RetentionStore {
  close(): Promise<void>;
}

export type * from './contract/alerts.js';
export type * from './contract/findings.js';
export type * from './contract/imports.js';
export type * from './contract/monitor.js';
export * from './contract/paging.js';
export type * from './contract/queries.js';
export type * from './contract/records.js';
export type * from './contract/retention.js';
