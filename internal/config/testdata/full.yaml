version: 1
x-slow: &slow
  timeout: 2h
  start_timeout: 90s
servers:
  notes:
    <<: *slow
    start_timeout: 5s
    command: ./bin/notes
    args: [-y, 8080, "café"]
    env: {DEPTH: 3, RATIO: 1.10, DEBUG: true}
    cwd: work
    prefix: ""
    lazy: true
    instances: session
    roots: [my notes, "https://example.com/repo"]
    include: []
    tools:
      search:
        name: find
        description: Costs ${PRICE}.
        annotations: {readOnlyHint: true, title: null}
        params:
          id: {value: 9007199254740993}
          owner: {from: meta.user}
  wiki:
    url: https://wiki.example/mcp
    transport: sse
    enabled: false
max_message_size: 1.5MiB
limits: {session_idle: 1h30m}
http: {allowed_origins: ["https://app.example/"]}
