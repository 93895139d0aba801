/** The entries of `prices:` in a2ascope.yaml. */

import { type Static, Type } from 'typebox';

const Rate = (description: string) =>
  Type.Number({ minimum: 0, maximum: 1e6, description: `US dollars for a million ${description}` });

export const PriceSpec = Type.Object(
  {
    model: Type.String({ minLength: 1, maxLength: 200, description: 'As its spans name it; * matches anything' }),
    provider: Type.Optional(Type.String({ minLength: 1, maxLength: 200, description: 'By default, any' })),
    input: Rate('input tokens'),
    output: Rate('output tokens'),
    cache_read: Type.Optional(Rate('input tokens read from a cache; by default, as input')),
    cache_write: Type.Optional(Rate('input tokens written to a cache; by default, as input')),
  },
  { additionalProperties: false },
);
export type PriceSpec = Static<typeof PriceSpec>;
