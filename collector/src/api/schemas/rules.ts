/** Alert rules and channels, as they are written in a2ascope.yaml and in the API. Their keys are spelt as Prometheus's are. */

import { type Static, Type } from 'typebox';
import { KINDS } from './kinds.js';
import { NAME } from './names.js';

export const Duration = (description: string) =>
  Type.String({
    pattern: '^(0|\\d{1,9}(\\.\\d{1,3})? ?(ms|s|m|h|d))$',
    title: 'a duration such as 30s, 10m or 7d',
    description,
  });

const Name = Type.String(NAME);
const Pattern = (description: string) =>
  Type.String({ minLength: 1, maxLength: 1000, description: `${description}; * matches anything` });

export const Severity = Type.Enum(['critical', 'error', 'warning', 'info']);
export type Severity = Static<typeof Severity>;

const RULE_TYPES = ['error_rate', 'latency', 'calls', 'messages', 'tokens', 'cost', 'silence', 'finding'] as const;

const Threshold = (description: string) =>
  Type.Union([Type.Number({ minimum: 0 }), Duration('For latency')], {
    title: 'a number, or for latency a duration',
    description,
  });

export const RuleSpec = Type.Object(
  {
    name: Name,
    type: Type.Enum(RULE_TYPES),
    enabled: Type.Optional(Type.Boolean()),
    agent: Type.Optional(Pattern('The agents that it watches, as callees; by default, all')),
    caller: Type.Optional(Pattern('Watches each caller and callee pair by itself')),
    above: Type.Optional(Threshold('A share from 0 to 1, a duration, a count, or for cost US dollars')),
    below: Type.Optional(Threshold('For calls and messages')),
    percentile: Type.Optional(
      Type.Number({ exclusiveMinimum: 0, maximum: 100, description: 'For latency; by default 95' }),
    ),
    all_of_last: Type.Optional(
      Type.Integer({
        minimum: 1,
        maximum: 100,
        description:
          'For error_rate: also holds, whatever the volume, when every send in the window failed, and so did this many of the latest',
      }),
    ),
    kinds: Type.Optional(Type.Array(Type.Enum(KINDS), { description: 'For finding; by default, all' })),
    include_suspected: Type.Optional(Type.Boolean({ description: 'For finding' })),
    window: Type.Optional(Duration('By default 5m')),
    min_calls: Type.Optional(Type.Integer({ minimum: 0, description: 'With fewer in the window, there is no data' })),
    for: Type.Optional(Duration('How long it must hold before it fires')),
    keep_firing_for: Type.Optional(Duration('How long it goes on firing after it last held; by default 1m')),
    severity: Type.Optional(Severity),
    no_data: Type.Optional(
      Type.Enum(['ok', 'fire', 'keep'], {
        description: 'With too few calls to tell: resolve (the default), fire, or stay as it is',
      }),
    ),
    urgent: Type.Optional(Type.Boolean({ description: 'Pages at once, and does not wait for a group' })),
    channels: Type.Optional(Type.Array(Name, { description: 'By default, all' })),
  },
  { additionalProperties: false },
);
export type RuleSpec = Static<typeof RuleSpec>;

/** `writeOnly` marks a secret, which no message may repeat. */
const Secret = (description: string) => Type.String({ minLength: 1, writeOnly: true, description });
const SecretUrl = (description: string, schemes = 'https?') =>
  Type.String({ pattern: `^(${schemes})://\\S+$|\\$\\{`, title: 'a URL', writeOnly: true, description });

const channel = <Name extends string, Fields extends Parameters<typeof Type.Object>[0]>(type: Name, fields: Fields) =>
  Type.Object(
    {
      name: Name,
      type: Type.Literal(type),
      include_content: Type.Optional(Type.Boolean({ description: "Lets messages quote an agent's own words" })),
      ...fields,
    },
    { additionalProperties: false },
  );

export const ChannelSpec = Type.Union([
  channel('webhook', {
    url: SecretUrl("Is sent Alertmanager's version 4 payload"),
    secret: Type.Optional(Secret('Signs each request')),
  }),
  channel('slack', { url: SecretUrl('An incoming webhook') }),
  channel('discord', { url: SecretUrl('A webhook') }),
  channel('pagerduty', {
    routing_key: Secret('An Events v2 integration key'),
    url: Type.Optional(SecretUrl('For another service region')),
  }),
  channel('email', {
    url: SecretUrl('The mail server, with its credentials', 'smtps?'),
    from: Type.String({ minLength: 3 }),
    to: Type.Array(Type.String({ minLength: 3 }), { minItems: 1 }),
  }),
  channel('alertmanager', { url: SecretUrl('Its base address') }),
]);
export type ChannelSpec = Static<typeof ChannelSpec>;
