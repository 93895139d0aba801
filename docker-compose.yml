# docker compose up                   the collector, at http://127.0.0.1:4318
# docker compose --profile demo up    the same, with the demo's agents and traffic

name: a2ascope

x-demo: &demo
  profiles: [demo]
  build: .
  init: true
  depends_on:
    collector: { condition: service_healthy }
  healthcheck:
    test: [CMD, node, -e, "net.connect(8080, '127.0.0.1', () => process.exit(0))"]
    interval: 3s
    start_period: 30s

x-demo-environment: &environment
  A2ASCOPE_ENDPOINT: http://collector:4318
  A2ASCOPE_TOKEN: ${A2ASCOPE_INGEST_TOKEN:-}
  HOST: 0.0.0.0
  PORT: "8080"

services:
  collector:
    build: .
    init: true
    restart: unless-stopped
    # Until tokens are set, only this machine and these services can connect. Set them before you publish it further.
    ports: ["127.0.0.1:4318:4318"]
    environment:
      A2ASCOPE_ALLOW_ANONYMOUS: "true"
      A2ASCOPE_INGEST_TOKEN: ${A2ASCOPE_INGEST_TOKEN:-}
      A2ASCOPE_READ_TOKEN: ${A2ASCOPE_READ_TOKEN:-}
      A2ASCOPE_ADMIN_TOKEN: ${A2ASCOPE_ADMIN_TOKEN:-}
    volumes: ["data:/data"]

  forecast:
    <<: *demo
    entrypoint: [node, examples/dist/tools/forecast.js]
    environment:
      <<: *environment
      PUBLIC_URL: http://forecast:8080

  weather:
    <<: *demo
    command: run --name weather -- node examples/dist/agents/weather.js
    environment:
      <<: *environment
      PUBLIC_URL: http://weather:8080
      FORECAST_URL: http://forecast:8080

  travel:
    <<: *demo
    command: run --name travel --capture-route /prompt -- node examples/dist/agents/travel.js
    environment:
      <<: *environment
      PUBLIC_URL: http://travel:8080
      WEATHER_URL: http://weather:8080

  researcher:
    <<: *demo
    command: run --name researcher -- node examples/dist/agents/researcher.js
    environment:
      <<: *environment
      PUBLIC_URL: http://researcher:8080

  writer:
    <<: *demo
    command: run --name writer -- node examples/dist/agents/writer.js
    environment:
      <<: *environment
      PUBLIC_URL: http://writer:8080

  reviewer:
    <<: *demo
    command: run --name reviewer -- node examples/dist/agents/reviewer.js
    environment:
      <<: *environment
      PUBLIC_URL: http://reviewer:8080

  coordinator:
    <<: *demo
    command: run --name coordinator -- node examples/dist/agents/coordinator.js
    environment:
      <<: *environment
      PUBLIC_URL: http://coordinator:8080
      RESEARCHER_URL: http://researcher:8080
      WRITER_URL: http://writer:8080
      REVIEWER_URL: http://reviewer:8080

  traffic:
    <<: *demo
    command: run --name user -- node examples/dist/traffic.js
    environment:
      <<: *environment
      TRAVEL_URL: http://travel:8080
      COORDINATOR_URL: http://coordinator:8080
    healthcheck: { disable: true }
    depends_on:
      forecast: { condition: service_healthy }
      weather: { condition: service_healthy }
      travel: { condition: service_healthy }
      researcher: { condition: service_healthy }
      writer: { condition: service_healthy }
      reviewer: { condition: service_healthy }
      coordinator: { condition: service_healthy }

volumes:
  data:
