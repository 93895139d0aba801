/** The small things that alerting stores, each by name or id. No secret is among them. */

import type { Rule } from '../api/schemas/alerts.js';
import type { RuleSpec } from '../api/schemas/rules.js';
import type { Shelf } from '../findings/memory.js';
import type { Silence } from '../model/alerts.js';

export interface ChannelState {
  type: string;
  includesContent: boolean;
  /** Its latest message was refused. */
  wasRefused: boolean;
  failuresInARow: number;
  lastError: string | null;
  lastSuccessMs: number | null;
  waiting: number;
  sent: number;
  failedAttempts: number;
}

export const API_RULES: Shelf<RuleSpec> = { name: 'api-rules' };
export const RULES_IN_FORCE: Shelf<Rule> = { name: 'rules-in-force' };
export const SILENCES: Shelf<Silence> = { name: 'silences' };
export const CHANNELS: Shelf<ChannelState> = { name: 'channels' };
/** When each retired agent was forgotten. */
export const FORGOTTEN: Shelf<number> = { name: 'forgotten' };

export const ALERTING_SHELVES = [API_RULES, RULES_IN_FORCE, SILENCES, CHANNELS, FORGOTTEN];
