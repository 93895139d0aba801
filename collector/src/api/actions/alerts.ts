import { randomUUID } from 'node:crypto';
import { findProblem } from '../../alerts/rules.js';
import { API_RULES, RULES_IN_FORCE, SILENCES } from '../../alerts/shelves.js';
import { parseDuration } from '../../model/durations.js';
import { clampMs } from '../../model/records.js';
import { toDelivery, toSilence } from '../queries/alerts.js';
import type * as Api from '../schemas/alerts.js';
import type { RuleSpec } from '../schemas/rules.js';
import type { Desk, Outcome } from './desk.js';

const IN_THE_FILE = { refused: 'This rule is in the configuration file. Change it there', statusCode: 409 } as const;

export function saveRule({ alerting }: Desk, spec: RuleSpec): Promise<Outcome<Api.Rule>> {
  return alerting.use(async (alerter): Promise<Outcome<Api.Rule>> => {
    if (alerter.memory.get(RULES_IN_FORCE, spec.name)?.source === 'configuration') return IN_THE_FILE;
    const problem = findProblem(
      spec,
      alerter.settings.channels.map(({ name }) => name),
    );
    if (problem) return { refused: `${problem.key} ${problem.complaint}`, statusCode: 400 };
    alerter.memory.set(API_RULES, spec.name, spec);
    await alerter.reviseRules();
    return { result: { ...spec, source: 'api' } };
  });
}

/** A default that the rule replaced comes back. */
export function deleteRule({ alerting }: Desk, name: string): Promise<Outcome<Api.Rule>> {
  return alerting.use(async (alerter): Promise<Outcome<Api.Rule>> => {
    const rule = alerter.memory.get(RULES_IN_FORCE, name);
    if (!rule) return { refused: 'No rule has this name', statusCode: 404 };
    if (rule.source === 'configuration') return IN_THE_FILE;
    if (rule.source === 'default')
      return { refused: 'A default cannot be deleted. Save it with enabled: false', statusCode: 409 };
    alerter.memory.delete(API_RULES, name);
    await alerter.reviseRules();
    return { result: rule };
  });
}

export async function addSilence({ alerting }: Desk, asked: Api.NewSilence): Promise<Outcome<Api.Silence>> {
  const { matchers, reason, startsAt, endsAt, duration } = asked;
  if ((endsAt === undefined) === (duration === undefined))
    return { refused: 'Give either endsAt or duration', statusCode: 400 };
  const startMs = startsAt === undefined ? Date.now() : Date.parse(startsAt);
  const endMs = endsAt === undefined ? startMs + (parseDuration(duration ?? '') ?? 0) : Date.parse(endsAt);
  if (!(endMs > Math.max(startMs, Date.now())))
    return { refused: 'A silence must end in the future, and after it starts', statusCode: 400 };
  const silence = { id: randomUUID(), matchers, reason, startMs: clampMs(startMs), endMs: Math.floor(clampMs(endMs)) };
  await alerting.use((alerter) => {
    alerter.memory.set(SILENCES, silence.id, silence);
    return alerter.save();
  });
  return { result: toSilence(silence) };
}

export function expireSilence({ alerting }: Desk, id: string): Promise<Outcome<Api.Silence>> {
  return alerting.use(async (alerter): Promise<Outcome<Api.Silence>> => {
    const silence = alerter.memory.get(SILENCES, id);
    if (!silence) return { refused: 'No silence has this id', statusCode: 404 };
    const expired = {
      ...silence,
      startMs: Math.min(silence.startMs, Date.now()),
      endMs: Math.min(silence.endMs, Date.now()),
    };
    alerter.memory.set(SILENCES, id, expired);
    await alerter.save();
    return { result: toSilence(expired) };
  });
}

export async function testChannel({ alerting }: Desk, name: string): Promise<Outcome<Api.Delivery>> {
  // Wrapped, so that alerting goes on while the channel answers.
  const { sending } = await alerting.use((alerter) => ({ sending: alerter.test(name, Date.now()) }));
  return sending ? { result: toDelivery(await sending) } : { refused: 'No channel has this name', statusCode: 404 };
}

export async function forgetAgent({ alerting, monitor }: Desk, name: string): Promise<Outcome<null>> {
  const traceIds = await monitor.use((watch) => watch.forget(name, Date.now()));
  await alerting.use((alerter) => alerter.forget(name, Date.now()));
  return { result: null, traceIds };
}
