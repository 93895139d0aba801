/** A collector's monitor and alerter on a real store and a fake clock, with channels that note what they are sent. */

import { Alerter, type AlertingSettings } from '../../collector/src/alerts/alerter.js';
import type { Attempt, Notice } from '../../collector/src/alerts/channels/channel.js';
import { openPipeline } from '../collector/pipeline.js';
import { heartbeatExport, spansExport } from '../support/otlp-json.js';
import { type CallSpec, call, type Emitter, EPOCH_MS, message, type TestSpan, task } from '../support/telemetry.js';

export const user = { name: 'user' };
export const webhook = (name: string, more = {}) => ({
  name,
  type: 'webhook' as const,
  url: 'http://127.0.0.1:9',
  ...more,
});

/** An instance that is started later has served no call yet. */
const standing = ({ name, startedMs }: Emitter & { startedMs?: number }) =>
  startedMs ? { 'a2ascope.started_at': startedMs, 'a2ascope.served': [], 'a2ascope.hosted': [name] } : {};

export async function openTimeline(given: Partial<AlertingSettings> = {}) {
  const pipeline = openPipeline();
  const settings = {
    rules: [],
    channels: [webhook('ops')],
    publicUrl: 'https://scope.example',
    groupWaitMs: 20_000,
    repeatMs: 4 * 3_600_000,
    ...given,
  };
  const running = new Set<Emitter>();
  const sent: (Notice & { channel: string; second: number })[] = [];
  const answers = new Map<string, () => Attempt | Promise<Attempt>>();
  let [second, tasks] = [0, 0];
  const now = () => EPOCH_MS + second * 1000;

  const createChannel = ({ name, type }) => ({
    refreshMs: type === 'alertmanager' ? 60_000 : undefined,
    async send(notice: Notice) {
      const attempt = (await answers.get(name)?.()) ?? { outcome: 'sent' };
      if (attempt.outcome === 'sent') sent.push({ ...notice, channel: name, second });
      return attempt;
    },
  });
  const open = () => Alerter.open(pipeline.store, settings, { now, createChannel, changed() {} });
  let alerter = await open();

  /** A send that has just ended, in `outcome` as the task's state or the connection's error. */
  function prepare(from: Emitter, to: Emitter, outcome = 'completed', more: Partial<CallSpec> = {}) {
    const taskId = `t${++tasks}`;
    const ending = outcome.startsWith('E')
      ? { error: { layer: 'connection', type: outcome } }
      : {
          taskId,
          state: outcome,
          reply: task(taskId, outcome, {
            says: message(`a${tasks}`, outcome === 'failed' ? 'Patient Ada has no file' : 'Fine'),
          }),
        };
    return call({ from, to, at: second * 1000 - (more.tookMs ?? 100), text: `Question ${tasks}`, ...ending, ...more });
  }
  const report = (spans: TestSpan[]) => pipeline.ingest(spansExport(spans), now());

  return {
    ...{ pipeline, sent, answers, now, prepare, report },
    alerter: () => alerter,
    start: (...emitters: Emitter[]) => emitters.map((emitter) => running.add(emitter)),
    kill: (emitter: Emitter) => running.delete(emitter),
    ask: (...args: Parameters<typeof prepare>) => report(prepare(...args).spans),
    /** Runs `each` at the start of every second. */
    async pass(seconds: number, each?: (second: number) => unknown) {
      for (const until = second + seconds; second < until; ) {
        second++;
        await each?.(second);
        for (const emitter of second % 2 === 0 ? running : []) {
          await pipeline.ingest(heartbeatExport(emitter, second, standing(emitter), now()), now());
        }
        await pipeline.tick(now());
        await alerter.tick(now(), pipeline.monitor().roster.listeningSinceMs);
        await Promise.race([alerter.outbox.send(), new Promise(setImmediate)]);
      }
    },
    async restart(downSeconds = 0) {
      await alerter.outbox.stop(0);
      second += downSeconds;
      pipeline.restartMonitor();
      alerter = await open();
    },
    /** What people were told: one line a message. */
    told: (channel = 'ops') =>
      sent
        .filter((notice) => notice.channel === channel)
        .map(
          ({ reason, alerts }) =>
            `${reason}: ${alerts.flatMap(({ isNews, title }) => (isNews ? title : [])).join(', ')}`,
        ),
    alerts: async () => (await pipeline.query('findAlerts', {})).items.reverse(),
  };
}
