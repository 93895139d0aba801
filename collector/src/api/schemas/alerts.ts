import { type Static, Type } from 'typebox';
import { Nullable, pageQuery, rangeQuery, Time } from './common.js';
import { Duration, RuleSpec, Severity } from './rules.js';

const Labels = Type.Record(Type.String(), Type.String(), {
  description: '`alertname`, `agent`, `severity`, and where they apply `caller` and `kind`',
});

const AlertStatus = Type.Enum(['pending', 'firing', 'resolved']);

export const Alert = Type.Object(
  {
    id: Type.String(),
    fingerprint: Type.String({ description: 'Of the labels, so the same each time that it fires' }),
    status: AlertStatus,
    rule: Type.String(),
    severity: Severity,
    agent: Nullable(Type.String()),
    labels: Labels,
    title: Type.String(),
    summary: Type.String({ description: 'The cause' }),
    fix: Type.String(),
    affected: Type.Array(Type.String(), { description: 'The callers that fail or wait because of it' }),
    findingId: Nullable(Type.String()),
    conversationId: Nullable(Type.String()),
    since: Time,
    firedAt: Nullable(Time),
    resolvedAt: Nullable(Time),
    flapping: Type.Boolean({ description: 'It came back soon after it resolved, so it is slow to resolve again' }),
    inhibitedBy: Nullable(Type.String({ description: 'The alert that is its cause, and pages in its place' })),
    silencedBy: Type.Array(Type.String()),
    notified: Type.Array(Type.String(), {
      description: 'The channels that its page was queued for. `/deliveries` says whether it arrived',
    }),
  },
  { description: 'One stretch of time for which a rule held for an agent' },
);
export type Alert = Static<typeof Alert>;

export const AlertQuery = Type.Object({
  status: Type.Optional(AlertStatus),
  agent: Type.Optional(Type.String()),
  ...pageQuery,
});
export type AlertQuery = Static<typeof AlertQuery>;

export const Rule = Type.Object({
  ...RuleSpec.properties,
  source: Type.Enum(['default', 'configuration', 'api'], {
    description: "A rule replaces a default of its name. The API cannot change the configuration's",
  }),
});
export type Rule = Static<typeof Rule>;

export const PreviewRequest = Type.Object(
  { rule: RuleSpec, ...rangeQuery },
  { description: 'By default, the last 24 hours' },
);
export type PreviewRequest = Static<typeof PreviewRequest>;

export const Preview = Type.Object({
  from: Type.String({ format: 'date-time', description: 'Later than was asked, if the stored history is shorter' }),
  to: Time,
  stepMs: Type.Integer({ description: 'How often the rule was evaluated' }),
  firings: Type.Array(
    Type.Object({ labels: Labels, summary: Type.String(), firedAt: Time, resolvedAt: Nullable(Time) }),
    {
      description: 'Oldest first, at most 500, and before silences and inhibition',
    },
  ),
  total: Type.Integer(),
});
export type Preview = Static<typeof Preview>;

export const Matcher = Type.Object(
  {
    label: Type.Enum(['alertname', 'agent', 'caller', 'kind', 'severity']),
    value: Type.String({ maxLength: 1000, description: '* matches anything' }),
    negate: Type.Optional(Type.Boolean()),
  },
  { additionalProperties: false },
);
export type Matcher = Static<typeof Matcher>;

const matchers = Type.Array(Matcher, { minItems: 1, maxItems: 20, description: 'All must match' });
const reason = Type.String({ minLength: 1, maxLength: 2000 });

export const NewSilence = Type.Object(
  {
    matchers,
    reason,
    startsAt: Type.Optional(Time),
    endsAt: Type.Optional(Time),
    duration: Type.Optional(Duration('In place of `endsAt`')),
  },
  { additionalProperties: false },
);
export type NewSilence = Static<typeof NewSilence>;

export const Silence = Type.Object({
  id: Type.String(),
  matchers,
  reason,
  startsAt: Time,
  endsAt: Time,
  status: Type.Enum(['pending', 'active', 'expired']),
});
export type Silence = Static<typeof Silence>;

export const Channel = Type.Object({
  name: Type.String(),
  type: Type.String(),
  includesContent: Type.Boolean(),
  status: Type.Enum(['untried', 'ok', 'failing'], {
    description: '`failing` after a refusal, or three failed attempts in a row',
  }),
  failuresInARow: Type.Integer(),
  lastError: Nullable(Type.String()),
  lastSuccessAt: Nullable(Time),
  waiting: Type.Integer({ description: 'Messages in its outbox' }),
  sent: Type.Integer(),
  failedAttempts: Type.Integer(),
});
export type Channel = Static<typeof Channel>;

export const Delivery = Type.Object({
  id: Type.String(),
  channel: Type.String(),
  reason: Type.Enum(['firing', 'resolved', 'reminder', 'test']),
  title: Type.String(),
  alertIds: Type.Array(Type.String()),
  status: Type.Enum(['waiting', 'sent', 'failed']),
  attempts: Type.Integer(),
  error: Nullable(Type.String({ description: 'Of the latest attempt' })),
  createdAt: Time,
  nextAttemptAt: Nullable(Time),
  finishedAt: Nullable(Time),
});
export type Delivery = Static<typeof Delivery>;
