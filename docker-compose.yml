# docker compose up --build                              the collector, at http://127.0.0.1:4318
# docker compose --profile demo up --build               the same, with the demo's agents and traffic
# docker compose --profile scaled up --build balancer    collectors on ClickHouse, at http://127.0.0.1:4319
# docs/deployment.md says more.

name: a2ascope

# Until tokens are set, only this machine and these services can connect. Set them before you publish a port further.
x-access: &access
  A2ASCOPE_ALLOW_ANONYMOUS: "true"
  A2ASCOPE_INGEST_TOKEN: ${A2ASCOPE_INGEST_TOKEN:-}
  A2ASCOPE_READ_TOKEN: ${A2ASCOPE_READ_TOKEN:-}
  A2ASCOPE_ADMIN_TOKEN: ${A2ASCOPE_ADMIN_TOKEN:-}

x-scaled-collector: &scaled-collector
  profiles: [scaled]
  build: .
  restart: unless-stopped
  networks: [default, store]
  depends_on: [clickhouse]

x-scaled-environment: &scaled-environment
  <<: *access
  A2ASCOPE_CLICKHOUSE: http://clickhouse:8123
  A2ASCOPE_CLICKHOUSE_USER: a2ascope
  A2ASCOPE_CLICKHOUSE_PASSWORD: ${A2ASCOPE_CLICKHOUSE_PASSWORD:-}
  A2ASCOPE_PUBLIC_URL: ${A2ASCOPE_PUBLIC_URL:-http://127.0.0.1:4319}

x-demo: &demo
  profiles: [demo]
  build: .
  depends_on:
    collector: { condition: service_healthy }
  healthcheck:
    test: [CMD, node, -e, "net.connect(process.env.PORT, '127.0.0.1', () => process.exit(0))"]
    interval: 3s
    start_period: 30s

x-demo-environment: &environment
  A2ASCOPE_ENDPOINT: ${DEMO_ENDPOINT:-http://collector:4318}
  A2ASCOPE_TOKEN: ${A2ASCOPE_INGEST_TOKEN:-}
  HOST: 0.0.0.0
  PORT: "8080"

services:
  collector:
    build: .
    restart: unless-stopped
    ports: ["127.0.0.1:4318:4318"]
    environment:
      <<: *access
      A2ASCOPE_MAX_SIZE: ${A2ASCOPE_MAX_SIZE:-}
      A2ASCOPE_PUBLIC_URL: ${A2ASCOPE_PUBLIC_URL:-}
      A2ASCOPE_WEBHOOK: ${A2ASCOPE_WEBHOOK:-}
    volumes: ["data:/data"]

  balancer:
    profiles: [scaled]
    image: nginx:1.28-alpine
    restart: unless-stopped
    user: "101:101"
    entrypoint: [nginx, -e, stderr, -c, /etc/nginx/nginx.conf]
    ports: ["127.0.0.1:4319:4318"]
    volumes: ["./deploy/compose/nginx.conf:/etc/nginx/nginx.conf:ro"]
    # nginx looks their addresses up as it starts, so it starts again when they are replaced.
    depends_on:
      full: { condition: service_healthy, restart: true }
      ingest: { condition: service_healthy, restart: true }

  full:
    <<: *scaled-collector
    environment:
      <<: *scaled-environment
      A2ASCOPE_MAX_SIZE: ${A2ASCOPE_MAX_SIZE:-100GB}
      A2ASCOPE_WEBHOOK: ${A2ASCOPE_WEBHOOK:-}

  ingest:
    <<: *scaled-collector
    command: serve --role ingest
    deploy: { replicas: 2 }
    environment: *scaled-environment

  clickhouse:
    profiles: [scaled]
    image: clickhouse/clickhouse-server:26.7
    restart: unless-stopped
    networks: [store]
    environment:
      CLICKHOUSE_USER: a2ascope
      CLICKHOUSE_PASSWORD: ${A2ASCOPE_CLICKHOUSE_PASSWORD:-}
    ulimits:
      nofile: { soft: 262144, hard: 262144 }
    volumes: ["clickhouse:/var/lib/clickhouse"]

  forecast:
    <<: *demo
    init: true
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

networks:
  # Only the collectors reach ClickHouse, and it reaches nothing.
  store: { internal: true }

volumes:
  data:
  clickhouse:
