import { type Static, Type } from 'typebox';
import { Nullable } from './common.js';

const figures = {
  modelCalls: Type.Integer(),
  uncountedCalls: Type.Integer({ description: 'The model calls that reported no tokens' }),
  inputTokens: Type.Integer({ description: 'Cached ones included' }),
  outputTokens: Type.Integer(),
  cachedTokens: Type.Integer({ description: 'The input tokens that were read from a cache' }),
  costUsd: Nullable(Type.Number({ description: 'Of the tokens whose price is known; null when there are none' })),
  unpricedTokens: Type.Integer({ description: 'The input and output tokens that `costUsd` leaves out' }),
};

export const Usage = Type.Object(figures);
export type Usage = Static<typeof Usage>;

export const ModelUsage = Type.Object({
  provider: Nullable(Type.String()),
  model: Nullable(Type.String()),
  ...figures,
});
export type ModelUsage = Static<typeof ModelUsage>;

export const ByModel = Type.Array(ModelUsage, { description: 'The most tokens first' });
