# The whole stack on one machine, to try it out. Kafka has one node and no encryption. See docs/deploy.md.
name: notesieve

x-notesieve: &notesieve
  image: notesieve:cpu
  pull_policy: never # `topics` builds it, as several services that build one tag at once can fail
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  environment: &environment
    NOTESIEVE_BOOTSTRAP_SERVERS: kafka:19092
  depends_on:
    topics: { condition: service_completed_successfully }

services:
  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1

  topics:
    <<: *notesieve
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [topics, --broker-timeout, "120"]
    restart: "no"
    depends_on: [kafka]

  worker:
    <<: *notesieve
    deploy: { replicas: 2 }
    stop_grace_period: 30s
    environment:
      <<: *environment
      NOTESIEVE_FEEDS: sample
      NOTESIEVE_THREADS: 2
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/readyz')"]
      interval: 15s
      start_period: 2m

  feed:
    <<: *notesieve
    init: true
    entrypoint: [sh, -c, "python /feed/sample_feed.py /feed/notes.jsonl | notesieve produce -"]
    volumes:
      - ./sample_feed.py:/feed/sample_feed.py:ro
      - ../recipes/default/notes.jsonl:/feed/notes.jsonl:ro

  review:
    <<: *notesieve
    command: [review, --host, 0.0.0.0]
    ports: ["127.0.0.1:8080:8080"]
    environment:
      <<: *environment
      NOTESIEVE_REVIEW_PASSWORD: ${STACK_PASSWORD:?set STACK_PASSWORD to 12 or more characters}

  postgres:
    image: postgres:17
    restart: unless-stopped
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: notesieve
      POSTGRES_PASSWORD: ${STACK_PASSWORD:?set STACK_PASSWORD to 12 or more characters}

  sink: # it waits for the database by itself
    <<: *notesieve
    command: [sink, --to, "postgresql://notesieve@postgres/notesieve"]
    environment:
      <<: *environment
      PGPASSWORD: ${STACK_PASSWORD:?set STACK_PASSWORD to 12 or more characters}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9465/readyz')"]
      interval: 15s
      start_period: 1m

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${STACK_PASSWORD:?set STACK_PASSWORD to 12 or more characters}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/notesieve.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"

volumes:
  kafka:
  postgres:
  prometheus:
