export const NO_USAGE = {
  modelCalls: 0,
  uncountedCalls: 0,
  inputTokens: 0,
  outputTokens: 0,
  cachedTokens: 0,
  costUsd: null,
  unpricedTokens: 0,
};
