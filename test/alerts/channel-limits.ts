/** What each service is documented to accept. A body that fails here is answered with 400. */

import { Ajv } from 'ajv';

const text = (maxLength: number) => ({ type: 'string', minLength: 1, maxLength });
const list = (items: object, maxItems?: number) => ({ type: 'array', items, minItems: 1, maxItems });
const object = (required: Record<string, object>, optional: Record<string, object> = {}) => ({
  type: 'object',
  properties: { ...required, ...optional },
  required: Object.keys(required),
  additionalProperties: false,
});
const oneOf = (...values: unknown[]) => ({ enum: values });
const time = { type: 'string', pattern: '^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?Z$' };
const link = { type: 'string', pattern: '^https?://\\S+$', maxLength: 2048 };
const anyText = { type: 'string' };
const flag = { type: 'boolean' };
const labels = { type: 'object', propertyNames: { pattern: '^[a-zA-Z_]\\w*$' }, additionalProperties: anyText };
const status = oneOf('firing', 'resolved');
const alert = { labels, annotations: labels, startsAt: time, endsAt: time, generatorURL: anyText };

const plainText = (most: number) => object({ type: oneOf('plain_text'), text: text(most) }, { emoji: flag });
const markup = object({ type: oneOf('mrkdwn'), text: text(3000) }, { verbatim: flag });
const block = {
  anyOf: [
    object({ type: oneOf('header'), text: plainText(150) }),
    object({ type: oneOf('section'), text: { anyOf: [plainText(3000), markup] } }),
    object({ type: oneOf('context'), elements: list(markup, 10) }),
  ],
};
const event = { routing_key: { ...text(32), minLength: 32 }, dedup_key: text(255) };

const SCHEMAS = {
  webhook: object({
    ...{ version: oneOf('4'), groupKey: anyText, truncatedAlerts: { type: 'integer' }, status, receiver: anyText },
    ...{ groupLabels: labels, commonLabels: labels, commonAnnotations: labels, externalURL: link },
    alerts: list(object({ ...alert, status, fingerprint: anyText })),
  }),
  alertmanager: list(object(alert)),
  slack: object(
    { text: text(40_000), blocks: list(block, 50) },
    { mrkdwn: flag, unfurl_links: flag, unfurl_media: flag },
  ),
  discord: object(
    { embeds: list(object({ title: text(256), description: text(4096), url: link, color: { type: 'integer' } }), 10) },
    { content: text(2000), allowed_mentions: { type: 'object' } },
  ),
  pagerduty: {
    anyOf: [
      object({ ...event, event_action: oneOf('resolve') }),
      object(
        {
          ...event,
          event_action: oneOf('trigger'),
          payload: object(
            { summary: text(1024), source: anyText, severity: oneOf('critical', 'error', 'warning', 'info') },
            { timestamp: time, class: anyText, custom_details: { type: 'object' } },
          ),
        },
        { client: anyText, client_url: link, links: list(object({ href: link, text: anyText })) },
      ),
    ],
  },
};

export type HttpType = keyof typeof SCHEMAS;
export const HTTP_TYPES = Object.keys(SCHEMAS) as HttpType[];

// Lengths are in UTF-16 units, the stricter way to count.
const ajv = new Ajv({ unicode: false, logger: false });

export function breachOf(type: HttpType, json: string): string | undefined {
  const body = JSON.parse(json);
  if (!ajv.validate(SCHEMAS[type], body)) return ajv.errorsText();
  if (type === 'pagerduty' && Buffer.byteLength(json) > 512_000) return 'The event is over 512 KB';
  if (type === 'slack' && JSON.stringify(body.blocks).length > 13_000) return 'The blocks are too long';
  if (type !== 'discord') return undefined;
  const embeds: { title: string; description: string }[] = body.embeds;
  const characters = embeds.map(({ title, description }) => title + description).join('').length;
  return characters > 6000 ? 'The embeds are over 6,000 characters' : undefined;
}
