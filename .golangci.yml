version: "2"

run:
  tests: true
  allow-serial-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gochecknoinits
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign

  exclusions:
    presets: [std-error-handling] # Close, Flush, Remove and the print functions
    paths: [node_modules]
    rules:
      # Test helpers close a body in t.Cleanup, which this linter cannot see.
      - {path: '_test\.go$', linters: [bodyclose]}

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
          arguments: [disable-stuttering-check, disable-checks-on-methods]
        - name: package-comments
        - name: error-return
        - name: indent-error-flow
        - name: receiver-naming
        - name: superfluous-else

    # The layers of docs/architecture.md, from the bottom up. Each rule keeps one
    # package from being imported by those below it. Tests may import anything.
    depguard:
      rules:
        wire:
          files: ["**/internal/version/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/wire, desc: it is in a higher layer}]
        config:
          files: ["**/internal/{version,wire}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/config, desc: it is in a higher layer}]
        process:
          files: ["**/internal/{version,wire,config,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/process, desc: it is in a higher layer}]
        bridge:
          files: ["**/internal/{version,wire,config,process,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/bridge, desc: it is in a higher layer}]
        transport:
          files: ["**/internal/{version,wire,config,process,bridge,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/transport, desc: it is in a higher layer}]
        telemetry:
          files: ["**/internal/{version,wire,config,process,bridge,transport,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/telemetry, desc: it is in a higher layer}]
        store:
          files: ["**/internal/{version,wire,config,process,bridge,transport,telemetry,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/store, desc: it is in a higher layer}]
        menu:
          files: ["**/internal/{version,wire,config,process,bridge,transport,telemetry,store,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/menu, desc: it is in a higher layer}]
        pins:
          files: ["**/internal/{version,wire,config,process,bridge,transport,telemetry,store,menu,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/pins, desc: it is in a higher layer}]
        calllog:
          files: ["**/internal/{version,wire,config,process,bridge,transport,telemetry,store,menu,pins,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/calllog, desc: it is in a higher layer}]
        tokens:
          files: ["**/internal/{version,wire,config,process,bridge,transport,telemetry,store,menu,pins,calllog,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/tokens, desc: it is in a higher layer}]
        undo:
          files: ["**/internal/{version,wire,config,process,bridge,transport,telemetry,store,menu,pins,calllog,tokens,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/undo, desc: it is in a higher layer}]
        upstream:
          files: ["**/internal/{version,wire,config,process,bridge,transport,telemetry,store,menu,pins,calllog,tokens,undo,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/upstream, desc: it is in a higher layer}]
        gateway:
          files: ["**/internal/{version,wire,config,process,bridge,transport,telemetry,store,menu,pins,calllog,tokens,undo,upstream,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/gateway, desc: it is in a higher layer}]
        stats:
          files: ["**/internal/{version,wire,config,process,bridge,transport,telemetry,store,menu,pins,calllog,tokens,undo,upstream,gateway,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/stats, desc: it is in a higher layer}]
        lint:
          files: ["**/internal/{version,wire,config,process,bridge,transport,telemetry,store,menu,pins,calllog,tokens,undo,upstream,gateway,stats,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/lint, desc: it is in a higher layer}]
        setup:
          files: ["**/internal/{version,wire,config,process,bridge,transport,telemetry,store,menu,pins,calllog,tokens,undo,upstream,gateway,stats,lint,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/setup, desc: it is in a higher layer}]
        app:
          files: ["**/internal/{version,wire,config,process,bridge,transport,telemetry,store,menu,pins,calllog,tokens,undo,upstream,gateway,stats,lint,setup,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/app, desc: it is in a higher layer}]
        console:
          files: ["**/internal/{version,wire,config,process,bridge,transport,telemetry,store,menu,pins,calllog,tokens,undo,upstream,gateway,stats,lint,setup,app,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/console, desc: it is in a higher layer}]
        cli:
          files: ["**/internal/{version,wire,config,process,bridge,transport,telemetry,store,menu,pins,calllog,tokens,undo,upstream,gateway,stats,lint,setup,app,console,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/cli, desc: it is in a higher layer}]
        demo:
          files: ["**/internal/**", "!**/internal/{cli,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/demo, desc: only cli uses it}]
        testenv:
          files: ["**/{cmd,internal}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/testenv, desc: only tests use it}]
