# Every replica reads this same file. See docs/team.md.
store: "${DATABASE_URL}"

http:
  public_url: "${PUBLIC_URL}"

# API keys from "maitre keys" work at once. For your OIDC provider, add
#   issuer: https://id.example.com
auth:
  keys: true

# Where the replicas reach each other. Publish this port to nobody else.
replicas:
  listen: ":${REPLICA_PORT:-8081}"

servers:
  # The demo's task board, so that there is something to call. It keeps its tasks in
  # memory, so each replica has a board of its own. Put your own servers in its place.
  board:
    command: "${MAITRE_EXECUTABLE}"
    args: [demo-server]
