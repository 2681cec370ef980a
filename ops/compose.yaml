# A whole pipeline on one machine, to try Waybill with. Only the console asks for a password, so every
# port is on loopback. docs/deployment.md walks through it.
name: waybill

services:
  # Apart from the broker, so that it can fence a broker that dies: see KAFKA-20734 in docs/guarantee.md.
  controller:
    image: docker.io/apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: 0
      KAFKA_PROCESS_ROLES: controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 0@controller:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: CONTROLLER://:9093
      KAFKA_HEAP_OPTS: -Xmx256m

  kafka:
    image: docker.io/apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    depends_on: [controller]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker
      KAFKA_CONTROLLER_QUORUM_VOTERS: 0@controller:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      # Kafka's own topics want three brokers, and transactions cannot start without them.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      timeout: 20s
      start_period: 60s

  registry:
    image: docker.io/confluentinc/cp-schema-registry:8.0.0
    ports: ["127.0.0.1:8081:8081"]
    depends_on:
      kafka: { condition: service_healthy }
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: PLAINTEXT://kafka:19092
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/8081"]
      interval: 5s
      start_period: 90s

  postgres:
    image: docker.io/library/postgres:17
    environment:
      POSTGRES_USER: waybill
      POSTGRES_HOST_AUTH_METHOD: trust
    healthcheck:
      # Over TCP, on which the server does not listen until it is set up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, waybill]
      interval: 5s
      start_period: 60s

  create-store:
    build: { context: .., dockerfile: ops/Dockerfile }
    image: waybill
    # Never a stranger's image of the same name.
    pull_policy: never
    command: [memory, init]
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      WAYBILL_STORE: &store postgres://waybill@postgres/waybill?sslmode=disable

  worker:
    # The one that create-store builds.
    image: waybill
    pull_policy: never
    deploy: { replicas: 2 }
    depends_on:
      kafka: { condition: service_healthy }
      registry: { condition: service_healthy }
      create-store: { condition: service_completed_successfully }
    environment:
      WAYBILL_BROKERS: kafka:19092
      WAYBILL_CREATE_TOPICS: "true"
      WAYBILL_FORMAT: ${WAYBILL_FORMAT:-json}
      WAYBILL_SCHEMA_REGISTRY: http://registry:8081
      WAYBILL_STORE: *store
    restart: on-failure
    stop_grace_period: 30s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  console:
    image: waybill
    pull_policy: never
    command: [serve, --listen, "0.0.0.0:8080", --metrics-listen, "0.0.0.0:9464"]
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      create-store: { condition: service_completed_successfully }
    environment:
      WAYBILL_BROKERS: kafka:19092
      WAYBILL_FORMAT: ${WAYBILL_FORMAT:-json}
      WAYBILL_SCHEMA_REGISTRY: http://registry:8081
      WAYBILL_STORE: *store
    restart: on-failure
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  prometheus:
    image: docker.io/prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro"]

  grafana:
    image: docker.io/grafana/grafana:12.3.1
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/waybill.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/waybill.json:/etc/grafana/dashboards/waybill.json:ro
