import { header } from '#sdk/wire/http';
import { isSend, isSettled } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, callAttribute } from '../../../model/calls.js';
import { flatMap, groupBy, unique } from '../../../model/collections.js';
import { textAttribute } from '../../../model/observations.js';
import type { Task, Turn } from '../../../model/tasks.js';
import { makeRoom } from '../../cards/bounds.js';
import type { Shelf } from '../../memory.js';
import { defineRule, type Scene } from '../../rule.js';
import { callerAtStart, callerName, listOf, plural } from '../../wording.js';
import { headersOf, laterCalls, spansUnder } from './exchange.js';
import { type Fault, foldRepeats } from './faults.js';
import { addressOf, isLoopback, type Webhook, webhookOf } from './push-configs.js';

/** The hosts, with their ports, at which a receiver has reported a push, and when it first did. */
const WATCHED_WEBHOOKS: Shelf<number> = { name: 'watched-webhooks' };

/** A push that was asked for, and was refused, never sent, or sent without its credentials. */
export const pushUndelivered = defineRule({
  kind: 'push-undelivered',
  thresholds: { pushWaitMs: 30_000 },
  learn({ calls }, memory) {
    for (const call of calls) {
      const host = isPush(call) && call.server ? targetOf(call)?.host : undefined;
      if (!host || memory.get(WATCHED_WEBHOOKS, host) !== undefined) continue;
      makeRoom(memory, WATCHED_WEBHOOKS, host, (sinceMs) => sinceMs);
      memory.set(WATCHED_WEBHOOKS, host, call.startMs);
    }
  },
  judge(scene, { pushWaitMs }) {
    const { calls, tasks } = scene.activity;
    const refusals = calls.filter((call) => call.error?.type === 'PUSH_NOTIFICATION_NOT_SUPPORTED').map(unsupported);
    return foldRepeats([...refusals, ...flatMap(tasks, (task) => judgeTask(scene, task, pushWaitMs))]);
  },
});

const isPush = (call: Call): boolean => call.method === 'PushNotification';
const isDelivered = (push: Call): boolean => !push.error && push.endMs !== null;

function targetOf(push: Call): URL | undefined {
  const url = callAttribute(push, Attr.url) ?? '';
  return URL.canParse(url) ? new URL(url) : undefined;
}

function unsupported(call: Call): Fault {
  return {
    evidence: [call],
    variant: 'not supported',
    agent: call.callee,
    level: 'confirmed',
    summary: `${callerAtStart(call.caller)} asked for push notifications, which ${call.callee} does not support.`,
    fix: `Give ${call.callee} a push config store and a sender, and declare capabilities.pushNotifications in its card. Until then, have ${callerName(call.caller)} poll.`,
  };
}

function judgeTask(scene: Scene, task: Task, pushWaitMs: number): Fault[] {
  const calls = flatMap(task.turns, (turn) => [turn.call, ...turn.followUps]);
  const deletion = calls.findLast((call) => call.method === 'DeleteTaskPushNotificationConfig' && !call.error);
  const webhooks = calls
    .filter((call) => (!call.error || call.execution) && call.startMs > (deletion?.startMs ?? -Infinity))
    .flatMap((call) => webhookOf(call) ?? []);
  const webhook = webhooks.at(-1);
  if (!webhook && (deletion || !calls.some(isPush))) return [];

  const turn = task.turns.findLast((each) => each.state !== null) as Turn;
  const pushes = unique([...calls, ...laterCalls(scene, turn.call)]).filter(isPush);
  const bare = flatMap(webhooks, (each) => withoutCredentials(task, each, pushes, webhooks.length === 1) ?? []);
  if (bare.length > 0) return bare;
  if (!isSettled(task.state) || pushes.some((push) => push.open)) return [];

  const finals = pushes.filter((push) => push.state === task.state);
  if (finals.length === 0) return (webhook && neverSent(scene, task, turn, webhook, pushes, pushWaitMs)) ?? [];
  return flatMap([...groupBy(pushes, (push) => callAttribute(push, Attr.url) ?? push.callee).values()], (attempts) => {
    const last = attempts.filter((push) => push.state === task.state);
    if (last.some(isDelivered)) return partlyDelivered(task, turn, attempts) ?? [];
    const failed = attempts.filter((push) => push.error);
    const isOver = last.some((push) => push.error) && scene.waited(attempts.at(-1) as Call, pushWaitMs);
    return isOver ? [refused(scene, task, failed as Fault['evidence'], webhook)] : [];
  });
}

function withoutCredentials(task: Task, webhook: Webhook, pushes: Call[], isOnly: boolean): Fault | undefined {
  // An API key or a client certificate travels elsewhere.
  const schemes = webhook.schemes.filter((scheme) => !/key|tls/i.test(scheme));
  if (schemes.length === 0 && !webhook.hasToken) return undefined;
  const sent = pushes.filter((push) => {
    const target = targetOf(push);
    return push.startMs > webhook.call.startMs && (isOnly || (target && addressOf(target) === addressOf(webhook.url)));
  });
  const lacks = (push: Call): boolean => {
    const headers = headersOf(push.client ?? push.server, Attr.requestHeaders);
    if (!headers || header(headers, 'authorization') !== undefined) return false;
    // A sender may be told to put the token under another name.
    return schemes.length > 0 || !Object.keys(headers).some((name) => /token|secret|key|signature|auth/.test(name));
  };
  if (sent.length === 0 || !sent.every(lacks)) return undefined;
  const missing =
    schemes.length > 0
      ? `Authorization header, although the config asks for ${listOf(schemes)}`
      : 'token, although the config has one';
  const status = sent.find((push) => push.error)?.httpStatus;
  return {
    evidence: [...sent, webhook.call] as Call[] as Fault['evidence'],
    variant: 'no credentials',
    agent: task.agent,
    level: schemes.length > 0 || status ? 'confirmed' : 'suspected',
    summary: `${task.agent} pushed to ${addressOf(webhook.url)} with no ${missing}${status ? `, and was refused with HTTP ${status}` : ''}.`,
    fix: `Check which header ${task.agent}'s push sender sets: the JS SDK 0.3 ignores "authentication", and sends only "token", as X-A2A-Notification-Token. Register what it does send, or give it a sender that adds the header.`,
  };
}

function refused(scene: Scene, task: Task, failed: Fault['evidence'], webhook: Webhook | undefined): Fault {
  const last = failed.at(-1) as Call;
  const target = targetOf(last);
  const address = target ? addressOf(target) : last.callee;
  const reason = last.error?.layer === 'http' ? `HTTP ${last.error.type}` : last.error?.type;
  const isMisplaced = webhook !== undefined && isLoopbackOfAnother(scene, webhook);
  return {
    evidence: webhook ? [...failed, webhook.call] : failed,
    variant: 'refused',
    agent: last.server || !webhook ? last.callee : webhook.call.caller,
    level: 'confirmed',
    summary: `${task.agent} could not tell ${address} that its task is ${task.state}: ${plural(failed.length, 'push', 'pushes')} failed with ${reason}.`,
    fix: isMisplaced
      ? loopbackFix(task)
      : last.error?.layer === 'http'
        ? `Have the webhook at ${address} accept ${task.agent}'s POST and credentials, and answer with a 2xx. Keep polling as a fallback.`
        : `Register an address that ${task.agent} can reach, and keep its server up until the task ends. Keep polling as a fallback.`,
  };
}

function loopbackFix({ agent }: Task): string {
  return `A loopback address names ${agent}'s own machine, not its caller's. Register an address that ${agent} can reach, and keep polling as a fallback.`;
}

function isLoopbackOfAnother(scene: Scene, { call, url }: Webhook): boolean {
  const peer = textAttribute(call.server, Attr.clientAddress) ?? callAttribute(call, Attr.serverAddress);
  if (!isLoopback(url.hostname) || !peer || isLoopback(peer)) return false;
  const hosts = scene.instancesOf(call.callee).map((instance) => instance.host);
  return !scene.instancesOf(call.caller ?? '').some(({ host }) => host !== null && hosts.includes(host));
}

function neverSent(
  scene: Scene,
  task: Task,
  turn: Turn,
  webhook: Webhook,
  pushes: Call[],
  pushWaitMs: number,
): Fault[] {
  const { agent, state } = task;
  // Whoever cancels has the outcome in the reply, and the official servers may not push it.
  if (state === 'canceled' && turn.followUps.some((call) => call.method === 'CancelTask')) return [];
  if (!precededTheEnd(scene, turn, webhook.call) || wasPostedAsWork(scene, turn, webhook)) return [];
  const witness = turn.call.execution ? undefined : turn.followUps.find((call) => call.state === state);
  if (![turn.call, witness, pushes.at(-1)].every((call) => !call || scene.waited(call, pushWaitMs))) return [];

  const failed = pushes.filter((push) => push.error);
  if (failed.length > 0 && failed.length === pushes.length)
    return [refused(scene, task, failed as Fault['evidence'], webhook)];
  const address = addressOf(webhook.url);
  const fault = { evidence: [webhook.call, ...failed], variant: 'never sent' } satisfies Partial<Fault>;
  if (pushes.length === 0 && isLoopbackOfAnother(scene, webhook)) {
    const { caller } = webhook.call;
    const summary = `${callerAtStart(caller)} gave ${agent}, which is on another machine, the loopback webhook ${address}, and no push was seen.`;
    return [{ ...fault, variant: 'loopback', agent: caller, level: 'suspected', summary, fix: loopbackFix(task) }];
  }
  const isWatched = pushes.length > 0 || scene.memory.get(WATCHED_WEBHOOKS, webhook.url.host) !== undefined;
  // The sender's process shows every request that it makes, but another process may do its sending.
  const seesSender = turn.call.server !== undefined && scene.instancesOf(agent).length > 0;
  if (!isWatched && !seesSender) {
    const summary = `Whether ${agent} told ${address} that its task is ${state} cannot be verified, since neither is observed.`;
    return [
      { ...fault, agent, level: 'note', summary, fix: `Run ${agent} or the webhook's server with the a2ascope SDK.` },
    ];
  }
  return [
    {
      ...fault,
      agent,
      level: isWatched ? 'confirmed' : 'suspected',
      summary: `${agent} accepted the webhook ${address}, but sent no push when its task became ${state}.`,
      fix: `Give ${agent}'s request handler both a push config store and a sender, and declare capabilities.pushNotifications in its card. Keep polling as a fallback.`,
    },
  ];
}

/** A config that came after the task had settled is owed nothing. */
function precededTheEnd({ activity: { clock } }: Scene, turn: Turn, config: Call): boolean {
  if (isSend(config.method) || config.startMs < turn.call.startMs) return true;
  const { server, endMs } = config;
  if (endMs === null) return false;
  if (turn.call.execution && server?.endMs != null) {
    return clock(server, server.endMs) < (turn.news.findLast((news) => news.kind === 'state')?.atMs ?? 0);
  }
  return turn.followUps.some((call) => call.startMs > endMs && call.state !== null && !isSettled(call.state));
}

/** A push with a body of the agent's own design is recorded as an ordinary request. */
function wasPostedAsWork({ activity }: Scene, turn: Turn, { url }: Webhook): boolean {
  const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80));
  return spansUnder(activity, turn.call).some(
    ({ attributes, failed }) =>
      !failed && attributes[Attr.serverAddress] === url.hostname && attributes[Attr.serverPort] === port,
  );
}

function partlyDelivered(task: Task, turn: Turn, attempts: Call[]): Fault | undefined {
  const delivered = new Set(attempts.filter(isDelivered).map((push) => push.state));
  const wasSkipped =
    attempts.length === 1 && turn.news.some((news) => news.kind === 'state' && news.state === 'working');
  if (!wasSkipped && !attempts.some((push) => push.error && !delivered.has(push.state))) return undefined;
  return {
    evidence: [attempts[0] as Call],
    variant: 'skipped',
    agent: task.agent,
    level: 'note',
    summary: `The webhook heard that ${task.agent}'s task is ${task.state}, but missed earlier states.`,
    fix: 'Have the webhook rely on the final state alone, or get the task when a push arrives.',
  };
}
