# See docs/docker.md.
name: amba-twitter

x-service: &service
  restart: unless-stopped
  security_opt: ['no-new-privileges:true']
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: '5' }

# The empty name is the profile in force when none is chosen. So `up` starts these services, and
# `--profile demo up` does not: trying the demo must never spend a real token.
x-live: &live
  profiles: ['', live]

x-demo: &demo
  profiles: [demo]
  networks: [demo]

x-app: &app
  <<: *service
  build: { context: .., dockerfile: docker/Dockerfile }
  init: true
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 15s

# No worker has depends_on: each must start, and the monitor alert, while Redis or Kafka is down.
x-live-worker: &live-worker
  <<: [*app, *live]
  env_file:
    - { path: ../.env, required: false }
    - defaults.env
  environment: &monitor-address
    MONITOR_HOST: 0.0.0.0
    MONITOR_PORT: 8787
  volumes: ['..:/project:ro', 'files:/data']

x-demo-worker: &demo-worker
  <<: [*app, *demo]
  environment:
    <<: *monitor-address
    TWITTER_API_URL: http://demo-simulator:8080
    TWITTER_BEARER_TOKEN: simulator
    REDIS_URL: redis://demo-redis:6379
    KAFKA_BROKERS: demo-kafka:19092
  volumes: ['./demo.yaml:/project/amba-twitter.yaml:ro']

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

x-redis: &redis
  <<: *service
  image: redis:8.8
  command: >-
    redis-server --appendonly yes --appendfsync always --save ''
    --auto-aof-rewrite-min-size 256mb --rdbcompression no
    --maxmemory ${REDIS_MAXMEMORY:-1gb} --maxmemory-policy noeviction
  stop_grace_period: 30s
  healthcheck: { <<: *check, test: [CMD, redis-cli, -e, ping] }

x-kafka: &kafka
  <<: *service
  image: apache/kafka:4.4.0
  stop_grace_period: 30s
  healthcheck: { <<: *check, test: [CMD, bash, -c, ': </dev/tcp/127.0.0.1/19092'] }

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
  # Kafka's defaults would delete tweets after a week, and leave flushing to the kernel.
  KAFKA_LOG_RETENTION_MS: -1
  KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1

services:
  fetcher:
    <<: [*live-worker, *fetcher]
  parser:
    <<: [*live-worker, *parser]
  monitor:
    <<: [*live-worker, *monitor]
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
    <<: [*app, *demo]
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

networks:
  demo:

volumes:
  files:
  redis:
  kafka:
