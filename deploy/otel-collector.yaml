# Makes an OpenTelemetry Collector send what its `otlp` receiver takes to a2ascope as well. Load it after your own file:
#
#   A2ASCOPE_ENDPOINT=http://HOST:4318 otelcol --config yours.yaml --config otel-collector.yaml
#
# These pipelines run beside yours, so your processors do not apply. Remove those of the signals that you do not want.

processors:
  # Besides bounding a request, it keeps a2ascope's troubles from reaching the senders.
  batch/a2ascope:
    send_batch_size: 512
    send_batch_max_size: 512

exporters:
  # From 0.144 on, this type is also called otlp_http, and the old name gives a warning.
  otlphttp/a2ascope:
    endpoint: ${env:A2ASCOPE_ENDPOINT}
    headers:
      Authorization: Bearer ${env:A2ASCOPE_TOKEN:-}

service:
  pipelines:
    traces/a2ascope:
      receivers: [otlp]
      processors: [batch/a2ascope]
      exporters: [otlphttp/a2ascope]
    logs/a2ascope:
      receivers: [otlp]
      processors: [batch/a2ascope]
      exporters: [otlphttp/a2ascope]
    metrics/a2ascope:
      receivers: [otlp]
      processors: [batch/a2ascope]
      exporters: [otlphttp/a2ascope]
