# PostgreSQL with the extension, beside a provisioned Grafana: see docs/grafana.md.
name: sparkimpact

services:
  postgres:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      POSTGRES_DB: sparkimpact
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the superuser postgres}
      SPARKIMPACT_GRAFANA_PASSWORD: &reader-password
        ${SPARKIMPACT_GRAFANA_PASSWORD:?choose a password for Grafana to read the database with}
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5432}:5432
    volumes:
      - postgres:/var/lib/postgresql/data
      - ${SPARKIMPACT_LOGS:-../test/logs/recorded}:/logs:ro
    shm_size: 1gb
    healthcheck:
      # Over TCP, as the server that runs the first-start scripts has only a socket.
      test: [CMD, pg_isready, --quiet, --host=127.0.0.1, --username=postgres]
      interval: 5s
      retries: 24
    restart: unless-stopped

  grafana:
    image: grafana/grafana:13.2.3
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?choose a password for Grafana's admin}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH:
        /etc/grafana/provisioning/dashboards/sparkimpact/fleet.json
      SPARKIMPACT_ADDRESS: postgres:5432
      SPARKIMPACT_DATABASE: sparkimpact
      SPARKIMPACT_SSLMODE: disable
      SPARKIMPACT_GRAFANA_PASSWORD: *reader-password
    ports:
      - 127.0.0.1:${GRAFANA_PORT:-3000}:3000
    volumes:
      - grafana:/var/lib/grafana
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped

volumes:
  postgres:
  grafana:
