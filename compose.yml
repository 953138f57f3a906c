# Put the variables in .env beside this file. docs/operations.md lists them.
services:
  desk:
    build: .
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    depends_on:
      postgres:
        condition: service_healthy
    env_file: .env
    environment:
      DATABASE_URL: postgresql://desk@postgres/desk
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
      DESK_DIR: /desk
    volumes:
      - ${DESK_DIR:?Set DESK_DIR in .env, such as ./my-desk}:/desk:ro
      - home:/home/desk
    # Socket Mode needs no port. For events over HTTP, put a TLS proxy in front of this one.
    # ports: ["127.0.0.1:3000:3000"]

  postgres:
    image: postgres:18
    restart: unless-stopped
    # A failed statement and the detail of its error can quote a requester.
    command: -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: desk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username desk
      interval: 5s
      retries: 12
    volumes:
      - postgres:/var/lib/postgresql

volumes:
  home:
  postgres:
