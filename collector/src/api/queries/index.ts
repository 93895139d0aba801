import { readStatus } from '../../monitor/put-off.js';
import { InvalidCursor, type Store } from '../../store/store.js';
import { forgetLoaded } from './activities.js';
import { getAgentErrors, getAgentHistory } from './agent-history.js';
import { allAgents, findAgents, findPairs, getAgent, getSeries } from './agents.js';
import { findAlerts, findChannels, findDeliveries, findRules, findSilences, previewRule } from './alerts.js';
import { findCards } from './cards.js';
import { findConversations, getConversation, getRawCall } from './conversations.js';
import { getDiff } from './diff.js';
import { exportConversation, findConversationCards, getProvenance } from './exports.js';
import { findCommands, findFindings, findMutes, getFinding } from './findings.js';
import { lookUp } from './lookup.js';
import { InvalidQuery } from './parameters.js';
import { getReadings } from './readings.js';
import { getKeeping, getRetention } from './retention.js';
import { findSetAside } from './set-aside.js';
import { findLogs, findMetrics, findTraces, getSpan, getTrace } from './telemetry.js';
import { getConversationTimeline, getTraceTimeline } from './timeline.js';

const QUERIES = {
  asJson,
  getStatus: (store: Store) => readStatus(store),
  ...{ findConversations, getConversation, getConversationTimeline, getRawCall, lookUp, getDiff },
  ...{ allAgents, findAgents, getAgent, getAgentErrors, getAgentHistory, findCards, findPairs, getSeries },
  ...{ getRetention, getKeeping, forgetLoaded },
  ...{ getReadings, findSetAside },
  ...{ exportConversation, findConversationCards, getProvenance },
  ...{ findFindings, getFinding, findMutes, findCommands },
  ...{ findAlerts, findRules, previewRule, findSilences, findChannels, findDeliveries },
  ...{ findTraces, getTrace, getTraceTimeline, getSpan, findLogs, findMetrics },
};

export type QueryName = keyof typeof QUERIES;
export type QueryArguments<Name extends QueryName> =
  Parameters<(typeof QUERIES)[Name]> extends [Store, ...infer Rest] ? Rest : never;
export type QueryResult<Name extends QueryName> = Awaited<ReturnType<(typeof QUERIES)[Name]>>;

/** A value and not an exception, because an error loses its class on its way between threads. */
export type Answer = { result: unknown } | { invalid: string };

function resultOf(store: Store, name: QueryName, args: unknown[]): Promise<unknown> {
  return (QUERIES[name] as (store: Store, ...args: unknown[]) => Promise<unknown>)(store, ...args);
}

async function asJson(store: Store, name: string, args: unknown[]): Promise<string> {
  return JSON.stringify(await resultOf(store, name as QueryName, args));
}

export async function runQuery(store: Store, name: QueryName, args: unknown[]): Promise<Answer> {
  try {
    return { result: await resultOf(store, name, args) };
  } catch (error) {
    if (error instanceof InvalidQuery || error instanceof InvalidCursor) return { invalid: error.message };
    throw error;
  }
}
