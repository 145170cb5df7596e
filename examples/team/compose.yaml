# Two replicas, PostgreSQL and nginx, at http://localhost:8080/mcp. See docs/replicas.md.
name: maitre

x-replica: &replica
  build:
    context: ../..
    dockerfile: examples/team/Dockerfile
  command:
    [serve, --http, "0.0.0.0:8080", --console, --sandbox-http, "8082", --sandbox-url, "${SANDBOX_URL:-http://localhost:8082}"]
  init: true
  restart: unless-stopped
  stop_grace_period: 50s # limits.drain, then the call log's last write
  environment:
    DATABASE_URL: postgres://maitre:${POSTGRES_PASSWORD:?see README.md}@postgres:5432/maitre
    MAITRE_LOGIN_KEY: ${MAITRE_LOGIN_KEY:?see README.md}
    PUBLIC_URL: ${PUBLIC_URL:-http://localhost:8080}
  volumes:
    - ./maitre.yaml:/etc/maitre/maitre.yaml:ro
  depends_on:
    postgres: {condition: service_healthy}

services:
  maitre-1: *replica
  maitre-2: *replica

  nginx:
    image: nginx:1.30
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:8082:8082"] # add TLS before you publish them further
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on: [maitre-1, maitre-2]

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: maitre
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see README.md}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=maitre]
      interval: 2s
      retries: 30

volumes:
  postgres:
