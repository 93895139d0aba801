import protobuf from 'protobufjs';

// The fields of OTLP 1.x that the collector keeps. Decoding skips all others, as the specification asks.
const { root } = protobuf.parse(`
  edition = "2023";
  // Invalid UTF-8 is read as U+FFFD, where protobuf would refuse the whole body.
  option features.utf8_validation = NONE;

  // One of these is set. Saying so would slow down the decoding of every attribute.
  message Any {
    string stringValue = 1; bool boolValue = 2; int64 intValue = 3; double doubleValue = 4;
    List arrayValue = 5; Pairs kvlistValue = 6; bytes bytesValue = 7;
  }
  message List { repeated Any values = 1; }
  message Pairs { repeated Pair values = 1; }
  message Pair { string key = 1; Any value = 2; }
  message Resource { repeated Pair attributes = 1; }
  message Scope { string name = 1; string version = 2; repeated Pair attributes = 3; }

  message traces { repeated ResourceSpans resourceSpans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scopeSpans = 2; }
  message ScopeSpans { Scope scope = 1; repeated Span spans = 2; }
  message Span {
    bytes traceId = 1; bytes spanId = 2; bytes parentSpanId = 4; string name = 5; int32 kind = 6;
    fixed64 startTimeUnixNano = 7; fixed64 endTimeUnixNano = 8; repeated Pair attributes = 9;
    repeated Event events = 11; repeated Link links = 13; SpanStatus status = 15;
  }
  message Event { fixed64 timeUnixNano = 1; string name = 2; repeated Pair attributes = 3; }
  message Link { bytes traceId = 1; bytes spanId = 2; repeated Pair attributes = 4; }
  message SpanStatus { string message = 2; int32 code = 3; }

  message logs { repeated ResourceLogs resourceLogs = 1; }
  message ResourceLogs { Resource resource = 1; repeated ScopeLogs scopeLogs = 2; }
  message ScopeLogs { Scope scope = 1; repeated Log logRecords = 2; }
  message Log {
    fixed64 timeUnixNano = 1; int32 severityNumber = 2; string severityText = 3; Any body = 5;
    repeated Pair attributes = 6; bytes traceId = 9; bytes spanId = 10; fixed64 observedTimeUnixNano = 11;
    string eventName = 12;
  }

  message metrics { repeated ResourceMetrics resourceMetrics = 1; }
  message ResourceMetrics { Resource resource = 1; repeated ScopeMetrics scopeMetrics = 2; }
  message ScopeMetrics { Scope scope = 1; repeated Metric metrics = 2; }
  message Metric {
    string name = 1; string description = 2; string unit = 3;
    Numbers gauge = 5; Numbers sum = 7; Histogram histogram = 9; Exponential exponentialHistogram = 10;
    Summary summary = 11;
  }
  message Numbers { repeated NumberPoint dataPoints = 1; int32 aggregationTemporality = 2; bool isMonotonic = 3; }
  message Histogram { repeated HistogramPoint dataPoints = 1; int32 aggregationTemporality = 2; }
  message Exponential { repeated ExponentialPoint dataPoints = 1; int32 aggregationTemporality = 2; }
  message Summary { repeated SummaryPoint dataPoints = 1; }
  message NumberPoint {
    fixed64 startTimeUnixNano = 2; fixed64 timeUnixNano = 3; repeated Pair attributes = 7;
    oneof value { double asDouble = 4; sfixed64 asInt = 6; }
  }
  message HistogramPoint {
    fixed64 startTimeUnixNano = 2; fixed64 timeUnixNano = 3; fixed64 count = 4; double sum = 5;
    repeated fixed64 bucketCounts = 6; repeated double explicitBounds = 7; repeated Pair attributes = 9;
    double min = 11; double max = 12;
  }
  message ExponentialPoint {
    repeated Pair attributes = 1; fixed64 startTimeUnixNano = 2; fixed64 timeUnixNano = 3; fixed64 count = 4;
    double sum = 5; sint32 scale = 6; fixed64 zeroCount = 7; Buckets positive = 8; Buckets negative = 9;
    double min = 12; double max = 13;
  }
  message Buckets { sint32 offset = 1; repeated uint64 bucketCounts = 2; }
  message SummaryPoint {
    fixed64 startTimeUnixNano = 2; fixed64 timeUnixNano = 3; fixed64 count = 4; double sum = 5;
    repeated Quantile quantileValues = 6; repeated Pair attributes = 7;
  }
  message Quantile { double quantile = 1; double value = 2; }

  message Reply { PartialSuccess partialSuccess = 1; }
  message PartialSuccess { int64 rejected = 1; string errorMessage = 2; }
  message Status { int32 code = 1; string message = 2; }
`);

export const SIGNALS = ['traces', 'metrics', 'logs'] as const;
export type Signal = (typeof SIGNALS)[number];

export type Encoding = 'json' | 'protobuf';

export const CONTENT_TYPES: Record<Encoding, string> = {
  json: 'application/json',
  protobuf: 'application/x-protobuf',
};

export function messageType(name: Signal | 'Reply' | 'Status'): protobuf.Type {
  return root.lookupType(name);
}
