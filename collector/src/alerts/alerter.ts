import type { Rule as ListedRule } from '../api/schemas/alerts.js';
import type { ChannelSpec, RuleSpec } from '../api/schemas/rules.js';
import { Memory } from '../findings/memory.js';
import type { Alert, Delivery, Silence } from '../model/alerts.js';
import type { Store } from '../store/store.js';
import type { Notice } from './channels/channel.js';
import { evaluate, FLAPPING_MS, resolve } from './lifecycle.js';
import { findDue, markMissed, markTold, testDelivery } from './notices.js';
import { Outbox, type OutboxParts } from './outbox.js';
import type { Reading } from './reading.js';
import { compileRule, DEFAULT_RULES, type Rule } from './rules.js';
import { ALERTING_SHELVES, API_RULES, FORGOTTEN, RULES_IN_FORCE, SILENCES } from './shelves.js';
import { suppress } from './suppression.js';

export interface AlertingSettings {
  rules: RuleSpec[];
  channels: ChannelSpec[];
  /** Without a slash at the end. */
  publicUrl: string;
  groupWaitMs: number;
  repeatMs: number;
}

/** Urgent rules are evaluated on every call. */
const EVALUATE_EVERY_MS = 5000;
/** How long after a channel refused a page it is sent again, unless a reload comes first. */
const RETELL_MS = 5 * 60_000;
const KEEP_EXPIRED_SILENCES_MS = 7 * 86_400_000;

/** Evaluates the rules, keeps the alerts, and tells the channels. */
export class Alerter {
  /** Rules from the API, silences and forgotten agents. `save` stores what was changed in it. */
  readonly memory: Memory;
  readonly outbox: Outbox;
  readonly #store: Store;
  readonly #changed: () => void;
  #settings: AlertingSettings;
  #rules: Rule[] = [];
  #alerts: Alert[];
  /** What the store has, by alert id. */
  #saved: Map<string, string>;
  readonly #readings = new Map<string, Reading>();
  /** Pages that a channel refused. One may answer in the middle of an evaluation, which replaces the alerts. */
  #missed: Delivery[] = [];
  #isEvaluating = false;
  readonly #evaluatedMs = new Map<string, number>();

  static async open(
    store: Store,
    settings: AlertingSettings,
    parts: Omit<OutboxParts, 'record'> & { changed(): void },
  ): Promise<Alerter> {
    const facts = await Promise.all(ALERTING_SHELVES.map(({ name }) => store.getFacts(name)));
    const { alerts, deliveries } = await store.getOpenAlerting();
    const alerter = new Alerter(
      store,
      settings,
      new Memory(facts.flat()),
      alerts,
      deliveries as Delivery<Notice>[],
      parts,
    );
    await alerter.configure(settings);
    return alerter;
  }

  private constructor(
    store: Store,
    settings: AlertingSettings,
    memory: Memory,
    alerts: Alert[],
    waiting: Delivery<Notice>[],
    parts: Omit<OutboxParts, 'record'> & { changed(): void },
  ) {
    this.#store = store;
    this.#settings = settings;
    this.#changed = parts.changed;
    this.memory = memory;
    // The time for which the collector was down says nothing about whether a rule held.
    this.#alerts = alerts.map((alert) => (alert.status === 'firing' ? { ...alert, heldMs: parts.now() } : alert));
    this.#saved = new Map(alerts.map((alert) => [alert.id, digest(alert)]));
    this.outbox = new Outbox(waiting, memory, { ...parts, record: (delivery) => this.#record(delivery) });
  }

  get settings(): AlertingSettings {
    return this.#settings;
  }

  async configure(settings: AlertingSettings): Promise<void> {
    this.#settings = settings;
    this.#alerts = this.#alerts.map((alert) => ({
      ...alert,
      told: alert.told.map((told) => ({ ...told, againMs: told.againMs && told.atMs })),
    }));
    await this.outbox.configure(settings.channels);
    await this.reviseRules();
  }

  /** Call after a change to the rules in `memory`. */
  reviseRules(): Promise<void> {
    const sources = [
      ['default', DEFAULT_RULES],
      ['api', [...this.memory.all(API_RULES).values()]],
      ['configuration', this.#settings.rules],
    ] as const;
    const inForce = new Map(
      sources.flatMap(([source, specs]) => specs.map((spec): [string, ListedRule] => [spec.name, { ...spec, source }])),
    );
    for (const name of this.memory.all(RULES_IN_FORCE).keys())
      if (!inForce.has(name)) this.memory.delete(RULES_IN_FORCE, name);
    for (const [name, rule] of inForce) this.memory.set(RULES_IN_FORCE, name, rule);
    this.#rules = [...inForce.values()].filter(({ enabled }) => enabled !== false).map(compileRule);
    return this.save();
  }

  /** `nowMs` is a moment that the monitor has judged. */
  async tick(nowMs: number, listeningSinceMs: number, putOffSinceMs?: number): Promise<void> {
    this.#isEvaluating = true;
    try {
      await this.#evaluate(nowMs, listeningSinceMs, putOffSinceMs);
    } finally {
      this.#isEvaluating = false;
      this.#noteMissed();
    }
    await this.#tell(nowMs);
  }

  async #evaluate(nowMs: number, listeningSinceMs: number, putOffSinceMs: number | undefined): Promise<void> {
    const isForgotten = (agent: string, seenMs: number): boolean => seenMs <= (this.memory.get(FORGOTTEN, agent) ?? -1);
    const next = this.#alerts
      .filter((alert) => alert.status !== 'pending' && !this.#rules.some(({ name }) => name === alert.rule))
      .map((alert) => resolve(alert, nowMs));
    for (const rule of this.#rules) {
      const own = this.#alerts.filter((alert) => alert.rule === rule.name);
      const beforeMs = this.#evaluatedMs.get(rule.name) ?? nowMs - EVALUATE_EVERY_MS;
      if (!rule.urgent && Math.abs(nowMs - beforeMs) < EVALUATE_EVERY_MS) {
        next.push(...own);
        continue;
      }
      const { alerts, readings } = await evaluate(rule, own, {
        store: this.#store,
        nowMs,
        beforeMs,
        listeningSinceMs,
        putOffSinceMs,
        isForgotten,
      });
      this.#evaluatedMs.set(rule.name, nowMs);
      for (const [id, reading] of readings) this.#readings.set(id, reading);
      next.push(...alerts);
    }
    this.#alerts = suppress(next, this.#readings, this.#silences(nowMs), nowMs);
  }

  /** Its alerts resolve at once, and do not come back unless it does. */
  forget(agent: string, nowMs: number): Promise<void> {
    this.memory.set(FORGOTTEN, agent, nowMs);
    const isOurs = ({ labels }: Alert): boolean => labels.agent === agent || labels.caller === agent;
    this.#alerts = this.#alerts.flatMap((alert) =>
      !isOurs(alert) ? alert : alert.status === 'pending' ? [] : resolve(alert, nowMs),
    );
    return this.save();
  }

  /** Undefined when there is no such channel. */
  test(name: string, nowMs: number): Promise<Delivery> | undefined {
    const channel = this.outbox.channel(name);
    return channel && this.outbox.sendNow(testDelivery(name, this.#settings.publicUrl, nowMs), channel);
  }

  async save(deliveries: Delivery[] = []): Promise<void> {
    const digests = new Map(this.#alerts.map((alert) => [alert.id, digest(alert)]));
    const alerts = this.#alerts.filter(({ id }) => digests.get(id) !== this.#saved.get(id));
    const droppedIds = [...this.#saved.keys()].filter((id) => !digests.has(id));
    const facts = this.memory.takeChanges();
    if (alerts.length + droppedIds.length + facts.length + deliveries.length === 0) return;
    await this.#store.saveAlerting({ deliveries, alerts, droppedIds, facts });
    for (const { id, archived } of alerts) if (archived) digests.delete(id);
    for (const id of this.#readings.keys()) if (!digests.has(id)) this.#readings.delete(id);
    this.#alerts = this.#alerts.filter(({ archived }) => !archived);
    this.#saved = digests;
    this.#changed();
  }

  #silences(nowMs: number): Silence[] {
    for (const { id, endMs } of this.memory.all(SILENCES).values())
      if (nowMs - endMs > KEEP_EXPIRED_SILENCES_MS) this.memory.delete(SILENCES, id);
    return [...this.memory.all(SILENCES).values()];
  }

  /** A rule whose channels have all been removed goes to every channel, and not to none. */
  #isRouted(alert: Alert, channel: string): boolean {
    const named = this.#rules.find(({ name }) => name === alert.rule)?.channels;
    if (!named) return true;
    return named.includes(channel) || (named.length > 0 && !named.some((name) => this.outbox.channel(name)));
  }

  #record(delivery: Delivery): Promise<void> {
    if (delivery.status === 'failed' && delivery.reason === 'firing') this.#missed.push(delivery);
    if (!this.#isEvaluating) this.#noteMissed();
    return this.save([delivery]);
  }

  #noteMissed(): void {
    for (const { channel, alertIds, finishedMs } of this.#missed) {
      this.#alerts = this.#alerts.map((alert) =>
        alertIds.includes(alert.id) ? markMissed(alert, channel, (finishedMs as number) + RETELL_MS) : alert,
      );
    }
    this.#missed = [];
  }

  async #tell(nowMs: number): Promise<void> {
    const { channels, publicUrl, groupWaitMs, repeatMs } = this.#settings;
    const deliveries: Delivery<Notice>[] = [];
    for (const { name, include_content: includesContent = false } of channels) {
      const audience = {
        ...{ channel: name, includesContent, publicUrl, groupWaitMs, repeatMs },
        refreshMs: this.outbox.channel(name)?.refreshMs,
        isBehind: this.outbox.isBehind(name),
        isRouted: (alert: Alert) => this.#isRouted(alert, name),
      };
      const due = findDue(this.#alerts, audience, nowMs);
      const told = new Set(due.flatMap(({ alerts }) => alerts));
      this.#alerts = this.#alerts.map((alert) => (told.has(alert) ? markTold(alert, name, nowMs) : alert));
      deliveries.push(...due.map(({ delivery }) => delivery));
    }
    const isOwed = ({ told }: Alert): boolean =>
      told.some(({ channel, status }) => status === 'firing' && this.outbox.channel(channel));
    this.#alerts = this.#alerts.map((alert) => ({
      ...alert,
      archived: nowMs - (alert.resolvedMs ?? nowMs) > FLAPPING_MS && !isOwed(alert),
    }));
    await this.save(deliveries);
    this.outbox.add(deliveries);
  }
}

/** Leaves out the times that move with every evaluation. */
function digest(alert: Alert): string {
  return JSON.stringify({
    ...alert,
    heldMs: 0,
    inhibition: alert.inhibition && {
      ...alert.inhibition,
      untilMs: Math.round(alert.inhibition.untilMs / EVALUATE_EVERY_MS),
    },
  });
}
