# PostgreSQL, Temporal and a worker for the flights example. For development: the password is public.
name: temporal-backfill

services:
  postgres:
    image: postgres:17.5-bookworm
    environment:
      POSTGRES_DB: backfill
      POSTGRES_PASSWORD: backfill
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5432}:5432
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./examples/flights/schema.sql:/docker-entrypoint-initdb.d/schema.sql:ro
    # Parallel queries outgrow Docker's default of 64 MB.
    shm_size: 256mb
    healthcheck:
      # Over TCP: while the init script runs, a temporary server already answers on the Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres, --dbname=backfill]
      interval: 2s
      timeout: 5s
      retries: 30

  temporal:
    image: temporalio/temporal:1.8.2
    # The image's user can write only its home folder.
    command: [server, start-dev, --ip=0.0.0.0, --db-filename=/home/temporal/temporal.db]
    ports:
      - 127.0.0.1:${TEMPORAL_PORT:-7233}:7233
      - 127.0.0.1:${TEMPORAL_UI_PORT:-8233}:8233
    volumes:
      - temporal:/home/temporal
    healthcheck:
      test: [CMD, temporal, operator, cluster, health, '--address=127.0.0.1:7233']
      interval: 2s
      timeout: 5s
      retries: 30

  worker:
    build: .
    init: true
    restart: on-failure
    environment:
      DATABASE_URL: postgresql://postgres:backfill@postgres:5432/backfill
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      postgres:
        condition: service_healthy
      temporal:
        condition: service_healthy

volumes:
  postgres:
  temporal:
