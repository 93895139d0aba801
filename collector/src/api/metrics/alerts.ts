import { ask, type Backend } from '../backend.js';
import type { Channel } from '../schemas/alerts.js';
import { counter, gauge, type Sample } from './exposition.js';

const PAGE_SIZE = 1000;

/** Rules and channels are named by the operator, so their labels need no cap. */
export async function alertMetrics(backend: Backend): Promise<string[]> {
  const alerts: Sample[] = [];
  for (const status of ['firing', 'pending'] as const) {
    const found = await everyPage((cursor) => ask(backend, 'findAlerts', { status, limit: PAGE_SIZE, cursor }));
    for (const { rule } of found) alerts.push([{ rule, status }, 1]);
  }
  const channels = await everyPage((cursor) => ask(backend, 'findChannels', { limit: PAGE_SIZE, cursor }));
  const each = (read: (channel: Channel) => number): Sample[] =>
    channels.map((channel) => [{ channel: channel.name, type: channel.type }, read(channel)]);
  const failing = each(({ status }) => Number(status === 'failing'));
  const waiting = each(({ waiting }) => waiting);
  const sent = each(({ sent }) => sent);
  const failed = each(({ failedAttempts }) => failedAttempts);
  return [
    gauge('a2ascope_alerts', 'Alerts that are firing or pending.', alerts),
    gauge('a2ascope_channel_failing', '1 while the channel cannot deliver.', failing),
    gauge('a2ascope_channel_waiting_messages', "Messages in the channel's outbox.", waiting),
    counter('a2ascope_channel_sent_messages_total', 'Messages that the channel delivered.', sent),
    counter('a2ascope_channel_failed_attempts_total', 'Attempts to deliver that failed.', failed),
  ];
}

async function everyPage<Item>(
  read: (cursor?: string) => Promise<{ items: Item[]; next: string | null }>,
): Promise<Item[]> {
  const all: Item[] = [];
  let cursor: string | undefined;
  do {
    const { items, next } = await read(cursor);
    all.push(...items);
    cursor = next ?? undefined;
  } while (cursor);
  return all;
}
