import type { System } from './systems/system.js';

export const SYSTEM_NAMES = {
  a2ascope: 'a2ascope',
  baseline: 'Bare baseline',
  jaeger: 'Jaeger',
  phoenix: 'Phoenix',
  clickhouse: 'a2ascope on ClickHouse',
};

export type SystemKey = keyof typeof SYSTEM_NAMES;

export interface Plan {
  /** Those that were asked for and are installed. */
  systems: Map<SystemKey, System>;
  rounds: number;
  /** The size of the larger store. */
  spans: number;
  /** For filling the store of each system but a2ascope on SQLite. */
  budgetSeconds: number;
  /** A step that fails is reported, and the run goes on without its figures. */
  attempt<Result>(step: string, run: () => Promise<Result>): Promise<Result | undefined>;
  fail(reason: string): void;
}
