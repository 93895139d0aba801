import { preview } from '../../alerts/preview.js';
import { compileRule, findProblem } from '../../alerts/rules.js';
import { CHANNELS, RULES_IN_FORCE, SILENCES } from '../../alerts/shelves.js';
import { statusOfSilence } from '../../alerts/suppression.js';
import type { Alert, Delivery, Silence } from '../../model/alerts.js';
import { readShelf } from '../../store/knowledge.js';
import type { Page, PageRequest, Store } from '../../store/store.js';
import type * as Api from '../schemas/alerts.js';
import { InvalidQuery, mapPage, pageByKey, pageOf, parseRange, toTime } from './parameters.js';

const FAILING_AFTER = 3;
const PREVIEW_MS = 86_400_000;
const LISTED_FIRINGS = 500;

const timeOrNull = (ms: number | null): string | null => (ms === null ? null : toTime(ms));

export async function findAlerts(store: Store, query: Api.AlertQuery): Promise<Page<Api.Alert>> {
  return mapPage(
    await store.findAlerts({ status: query.status, agent: query.agent || undefined }, pageOf(query)),
    toAlert,
  );
}

function toAlert(alert: Alert): Api.Alert {
  const { id, fingerprint, status, rule, severity, agent, labels, title, summary, fix, affected } = alert;
  const { findingId, conversationId, flapping, silencedBy } = alert;
  return {
    ...{ id, fingerprint, status, rule, severity, agent, labels, title, summary, fix, affected },
    ...{ findingId, conversationId, flapping, silencedBy },
    since: toTime(alert.sinceMs),
    firedAt: timeOrNull(alert.firedMs),
    resolvedAt: timeOrNull(alert.resolvedMs),
    inhibitedBy: alert.inhibition?.byId ?? null,
    notified: alert.told.flatMap(({ channel, status }) => (status === 'missed' ? [] : channel)),
  };
}

export async function findRules(store: Store, query: Partial<PageRequest>): Promise<Page<Api.Rule>> {
  return pageByKey([...(await readShelf(store, RULES_IN_FORCE)).values()], (rule) => rule.name, query);
}

export async function previewRule(store: Store, { rule, ...range }: Api.PreviewRequest): Promise<Api.Preview> {
  const problem = findProblem({ ...rule, enabled: true, channels: undefined }, []);
  if (problem) throw new InvalidQuery(`${problem.key} ${problem.complaint}`);
  const asked = parseRange(range);
  const toMs = Math.min(asked.toMs ?? Date.now(), Date.now());
  const fromMs = Math.min(asked.fromMs ?? toMs - PREVIEW_MS, toMs);
  const { startMs, stepMs, alerts } = await preview(store, compileRule(rule), fromMs, toMs);
  const firings = alerts.slice(0, LISTED_FIRINGS).map(({ labels, summary, firedMs, resolvedMs }) => {
    return { labels, summary, firedAt: toTime(firedMs as number), resolvedAt: timeOrNull(resolvedMs) };
  });
  return { from: toTime(startMs), to: toTime(toMs), stepMs, firings, total: alerts.length };
}

/** Those that end last come first. */
export async function findSilences(store: Store, query: Partial<PageRequest>): Promise<Page<Api.Silence>> {
  const keyOf = ({ endMs, id }: Silence): string => `${String(Number.MAX_SAFE_INTEGER - endMs).padStart(16, '0')}${id}`;
  return mapPage(pageByKey([...(await readShelf(store, SILENCES)).values()], keyOf, query), toSilence);
}

export function toSilence(silence: Silence): Api.Silence {
  const { id, matchers, reason, startMs, endMs } = silence;
  return {
    id,
    matchers,
    reason,
    startsAt: toTime(startMs),
    endsAt: toTime(endMs),
    status: statusOfSilence(silence, Date.now()),
  };
}

export async function findChannels(store: Store, query: Partial<PageRequest>): Promise<Page<Api.Channel>> {
  const channels = [...(await readShelf(store, CHANNELS))].map(
    ([name, { wasRefused, lastSuccessMs, ...state }]): Api.Channel => {
      const isFailing = wasRefused || state.failuresInARow >= FAILING_AFTER;
      const status = isFailing ? 'failing' : lastSuccessMs === null ? 'untried' : 'ok';
      return { name, ...state, status, lastSuccessAt: timeOrNull(lastSuccessMs) };
    },
  );
  return pageByKey(channels, (channel) => channel.name, query);
}

export async function findDeliveries(
  store: Store,
  query: Partial<PageRequest> & { channel?: string },
): Promise<Page<Api.Delivery>> {
  return mapPage(await store.findDeliveries({ channel: query.channel || undefined }, pageOf(query)), toDelivery);
}

export function toDelivery(delivery: Delivery): Api.Delivery {
  const { id, channel, reason, title, alertIds, status, attempts, error } = delivery;
  return {
    ...{ id, channel, reason, title, alertIds, status, attempts, error },
    createdAt: toTime(delivery.createdMs),
    nextAttemptAt: timeOrNull(delivery.nextAttemptMs),
    finishedAt: timeOrNull(delivery.finishedMs),
  };
}
