# Every replica reads this same file. See docs/replicas.md.
store: "${DATABASE_URL}"

http:
  public_url: "${PUBLIC_URL}"

# API keys from "maitre keys" work at once. For your OIDC provider, add
#   issuer: https://id.example.com
auth:
  keys: true
  # Who may use the console. It offers them patches, since this file is deployed and not edited in place.
  admins: {claim.groups: [maitre-admins]}

# For Prometheus, with no key. Publish this port to nobody else.
metrics:
  listen: ":${METRICS_PORT:-9090}"

# Where the replicas reach each other. Publish this port to nobody else.
replicas:
  listen: ":${REPLICA_PORT:-8081}"

servers:
  # The demo's task board, so that there is something to call. It keeps its tasks in
  # memory, so each replica has a board of its own. Put your own servers in its place.
  board:
    command: "${MAITRE_EXECUTABLE}"
    args: [demo-server]
