/** docs/limits.md says what happens past each, and a test holds it to these figures. */
export const LIMITS = {
  /** The size that the OTLP specification suggests. It holds after decompression too. */
  requestBytes: 64 * 1024 * 1024,
  /** A value takes two bytes to send and many more to hold, so size alone does not bound memory. */
  requestValues: 5_000_000,
  requestRecords: 100_000,
  valueDepth: 32,
  attributes: 10_000,
  nameCharacters: 1000,
  textCharacters: 8 * 1024 * 1024,
  messageDepth: 100,
  messageValues: 1_000_000,
  traceSpans: 100_000,
  traceLogs: 100_000,
  conversationCalls: 10_000,
  agents: 10_000,
  metricSeries: 100_000,
  liveConnections: 500,
};

export const inWords = (limit: number): string => limit.toLocaleString('en-US');
