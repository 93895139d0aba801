import type { Notice } from '../alerts/channels/channel.js';
import { findingWithoutContent } from '../export/without-content/conversation.js';
import type { Delivery } from '../model/alerts.js';
import type { Store } from '../store/store.js';

/** Takes the words of removed traces out of the findings, alerts and unsent messages that outlive them. */
export async function unquote(store: Store, traceIds: string[]): Promise<void> {
  const { findings, alerts } = await store.findMentions(traceIds);
  const ids = [...traceIds, ...findings.map(({ id }) => id)];
  const fingerprints = new Set(alerts.map(({ fingerprint }) => fingerprint));
  const isAbout = ({ fingerprint, link }: Notice['alerts'][number]): boolean =>
    fingerprints.has(fingerprint) || ids.some((id) => link.endsWith(`/${id}`));

  const waiting = (await store.getOpenAlerting()).deliveries as Delivery<Notice>[];
  const deliveries = waiting.flatMap(({ notice, ...delivery }) => {
    if (!notice?.alerts.some(isAbout)) return [];
    const told = notice.alerts.map((one) => {
      const { summary, fix } = findingWithoutContent({ summary: one.cause, fix: one.fix });
      return isAbout(one) ? { ...one, cause: summary, fix } : one;
    });
    return { ...delivery, notice: { ...notice, alerts: told } };
  });
  await store.saveJudgements({ findings: findings.map(findingWithoutContent), facts: [], judged: [] });
  await store.saveAlerting({ deliveries, alerts: alerts.map(findingWithoutContent), droppedIds: [], facts: [] });
}
