# compose.yaml includes this file. Its paths start at the repository. See docs/docker.md.

x-service: &service
  restart: unless-stopped
  security_opt: ['no-new-privileges:true']
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: '5' }

# docker/.env chooses this profile, and `--profile demo` replaces that choice: trying the demo must
# never spend a real token. Only `--env-file`, which hides docker/.env, makes the second name empty,
# and Compose then takes it for the choice of no profile.
x-live: &live
  profiles: [live, '${COMPOSE_PROFILES:+default}']

x-demo: &demo
  profiles: [demo]
  networks: [demo]

x-app: &app
  <<: *service
  image: ${COMPOSE_PROJECT_NAME}-app
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 15s

# One service of each profile builds the image for all.
x-builds: &builds
  build: { context: ., dockerfile: docker/Dockerfile }

x-live-app: &live-app
  <<: [*app, *live]
  env_file:
    - { path: .env, required: false }
    - docker/defaults.env

# No worker waits for Redis or Kafka: each must start, and the monitor alert, while they are down.
x-live-worker: &live-worker
  <<: *live-app
  depends_on:
    project-files: { condition: service_healthy }

# An empty variable counts as unset. project-files.ts withholds the files that these name.
x-without-alerts: &without-alerts
  SMTP_URL: ''
  SMTP_URL_FILE: ''
  ALERT_EMAIL_TO: ''
  ALERT_EMAIL_TO_FILE: ''
  ALERT_EMAIL_FROM: ''
  ALERT_EMAIL_FROM_FILE: ''
  ALERT_WEBHOOK_URL: ''
  ALERT_WEBHOOK_URL_FILE: ''
  ALERT_PING_URL: ''
  ALERT_PING_URL_FILE: ''

x-without-kafka-login: &without-kafka-login
  KAFKA_SASL_MECHANISM_FILE: ''
  KAFKA_SASL_USERNAME: ''
  KAFKA_SASL_USERNAME_FILE: ''
  KAFKA_SASL_PASSWORD: ''
  KAFKA_SASL_PASSWORD_FILE: ''
  KAFKA_TLS_CA: ''
  KAFKA_TLS_CA_FILE: ''
  KAFKA_TLS_CERT: ''
  KAFKA_TLS_CERT_FILE: ''
  KAFKA_TLS_KEY: ''
  KAFKA_TLS_KEY_FILE: ''

x-without-token: &without-token
  TWITTER_BEARER_TOKEN: ''
  TWITTER_BEARER_TOKEN_FILE: ''

x-monitor-address: &monitor-address
  MONITOR_HOST: 0.0.0.0
  MONITOR_PORT: 8787

x-demo-worker: &demo-worker
  <<: [*app, *demo]
  environment:
    <<: *monitor-address
    TWITTER_API_URL: http://demo-simulator:8080
    TWITTER_BEARER_TOKEN: simulator
    REDIS_URL: redis://demo-redis:6379
    KAFKA_BROKERS: demo-kafka:19092
  volumes: ['./docker/demo.yaml:/data/amba-twitter.yaml:ro']

x-check: &check
  interval: 15s
  timeout: 10s
  retries: 3
  start_period: 60s

x-fetcher: &fetcher
  command: [amba-twitter, run, fetcher]
  healthcheck: { <<: *check, test: [CMD, amba-twitter, health, fetcher] }

x-parser: &parser
  command: [amba-twitter, run, parser]
  healthcheck: { <<: *check, test: [CMD, amba-twitter, health, parser] }

x-monitor: &monitor
  command: [amba-twitter, run, monitor]
  healthcheck: { <<: *check, test: [CMD, amba-twitter, health, monitor] }

# Both servers start through a script that `amba-twitter up` runs too. It is part of the command,
# and no service of its own, because Docker restarts each container alone after a power cut.
x-redis: &redis
  <<: *service
  image: redis:8.8
  # The official image's entry point drops root and loads its modules, so it has to run again.
  command: >-
    sh -c 'sh /repair-redis.sh /data && exec $$(command -v docker-entrypoint.sh) "$$@"' -
    redis-server --appendonly yes --appendfsync always --save ''
    --auto-aof-rewrite-min-size 256mb --rdbcompression no
    --maxmemory ${REDIS_MAXMEMORY:-1gb} --maxmemory-policy noeviction
  configs: [{ source: repair-redis, target: /repair-redis.sh }]
  stop_grace_period: 30s
  healthcheck: { <<: *check, test: [CMD, redis-cli, -e, ping] }

x-kafka: &kafka
  <<: *service
  image: apache/kafka:${KAFKA_VERSION:-4.4.0}
  command: >-
    sh -c 'sh /prepare-kafka.sh /var/lib/kafka/data ${KAFKA_VERSION:-4.4.0} &&
    exec /etc/kafka/docker/run'
  configs: [{ source: prepare-kafka, target: /prepare-kafka.sh }]
  stop_grace_period: 30s
  # On a busy machine, or after a crash, Kafka takes minutes to start.
  healthcheck:
    { <<: *check, start_period: 5m, test: [CMD, bash, -c, ': </dev/tcp/127.0.0.1/19092'] }

x-kafka-settings: &kafka-settings
  KAFKA_HEAP_OPTS: -Xmx512m
  KAFKA_NODE_ID: 1
  KAFKA_PROCESS_ROLES: broker,controller
  KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://127.0.0.1:9093
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
  KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
  KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
  KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
  KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
  KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
  KAFKA_LOG_DIRS: /var/lib/kafka/data
  # Kafka's defaults would delete tweets after a week, and acknowledge what is not yet on disk.
  KAFKA_LOG_RETENTION_MS: ${KAFKA_LOG_RETENTION_MS:--1}
  KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1

services:
  project-files:
    <<: [*live-app, *builds]
    command: [node, /app/dist/share-files.js]
    network_mode: none
    volumes:
      - .:/project:ro
      - files:/data
      - fetcher-project:/shared/fetcher
      - parser-project:/shared/parser
    healthcheck: { <<: *check, interval: 5s, test: [CMD, test, -e, /dev/shm/ready] }
  fetcher:
    <<: [*live-worker, *fetcher]
    environment:
      <<: [*without-alerts, *without-kafka-login]
    volumes: ['fetcher-project:/project:ro', 'files:/data']
  parser:
    <<: [*live-worker, *parser]
    scale: ${PARSERS:-1}
    environment:
      <<: [*without-alerts, *without-token]
    volumes: ['parser-project:/project:ro', 'files:/data']
  # It needs every secret, and commands such as `import` run here, so it sees the repository.
  monitor:
    <<: [*live-worker, *monitor]
    environment: *monitor-address
    volumes: ['.:/project:ro', 'files:/data']
    ports: ['127.0.0.1:${MONITOR_PORT:-8787}:8787']
  redis:
    <<: [*redis, *live]
    volumes: ['redis:/data']
  kafka:
    <<: [*kafka, *live]
    environment:
      <<: *kafka-settings
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
    ports: ['127.0.0.1:9092:9092']
    volumes: ['kafka:/var/lib/kafka/data']

  demo-simulator:
    <<: [*app, *demo, *builds]
    command: [node, /app/dist/simulator.js, --host, 0.0.0.0, --port, '8080', --rate, '5']
    healthcheck: { <<: *check, test: [CMD, bash, -c, ': </dev/tcp/127.0.0.1/8080'] }
  demo-fetcher:
    <<: [*demo-worker, *fetcher]
  demo-parser:
    <<: [*demo-worker, *parser]
  demo-monitor:
    <<: [*demo-worker, *monitor]
    ports: ['127.0.0.1:8788:8787']
  demo-redis:
    <<: [*redis, *demo]
  demo-kafka:
    <<: [*kafka, *demo]
    environment:
      <<: *kafka-settings
      KAFKA_ADVERTISED_LISTENERS: INSIDE://demo-kafka:19092,HOST://127.0.0.1:9094
    ports: ['127.0.0.1:9094:9092']

configs:
  repair-redis: { file: ./libs/runtime/servers/src/repair-redis.sh }
  prepare-kafka: { file: ./libs/runtime/servers/src/prepare-kafka.sh }

networks:
  demo:

volumes:
  files:
  redis:
  kafka:
  fetcher-project:
  parser-project:
