/** a2ascope.yaml as a JSON Schema, for editors. `npm run schema` writes it to docs/, and a test keeps that in step. */

import { KINDS } from '../api/schemas/kinds.js';
import { PriceSpec } from '../api/schemas/prices.js';
import { ChannelSpec, Duration, RuleSpec } from '../api/schemas/rules.js';
import { RULES } from '../findings/catalogue.js';
import { thresholdKey } from './finding-sections.js';
import { type SECTIONS, SETTINGS } from './settings.js';

const closed = (properties: object, more: object = {}): object => ({
  type: 'object',
  properties,
  additionalProperties: false,
  ...more,
});
const listOf = (items: object, description: string): object => ({ type: 'array', items, description });

export function configurationSchema(): object {
  const settings = Object.entries(SETTINGS).map(([name, { argument, help, fallback }]) => {
    if (argument === 'duration') return [name, Duration(help)];
    if (argument === 'share' || argument === 'dollars')
      return [name, { type: ['number', 'string'], description: help }];
    if (Array.isArray(fallback))
      return [name, { type: ['string', 'array'], items: { type: 'string' }, description: help }];
    // Any value may be `${NAME}`, which is text.
    return [
      name,
      {
        type: argument === undefined ? ['boolean', 'string'] : argument === 'number' ? ['integer', 'string'] : 'string',
        description: help,
      },
    ];
  });
  const thresholds = RULES.map(({ kind, thresholds: defaults }) => {
    const fields = Object.entries(defaults).map(([name, value]) => [
      thresholdKey(name),
      name.endsWith('Ms') ? Duration(`By default ${value / 1000}s`) : { type: 'number', minimum: 0, default: value },
    ]);
    return [kind, closed(Object.fromEntries(fields))];
  });
  const sections: Record<(typeof SECTIONS)[number], object> = {
    thresholds: closed(Object.fromEntries(thresholds), { description: 'By kind of finding' }),
    mute: listOf(
      closed({ kind: { enum: KINDS }, agent: { type: 'string' } }, { required: ['kind', 'agent'] }),
      'Kinds of finding to hide for an agent',
    ),
    rules: listOf(RuleSpec, 'Alert rules. One with the name of a default replaces it'),
    channels: listOf(ChannelSpec, 'Where alerts are sent'),
    prices: listOf(PriceSpec, 'Prices of models, which replace the built-in ones'),
  };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'a2ascope.yaml',
    ...closed({ ...Object.fromEntries(settings), ...sections }),
  };
}
