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
        prose:
          files: ["**/internal/version/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/prose, desc: it is in a higher layer}]
        wire:
          files: ["**/internal/{version,prose}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/wire, desc: it is in a higher layer}]
        config:
          files: ["**/internal/{version,prose,wire}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/config, desc: it is in a higher layer}]
        process:
          files: ["**/internal/{version,prose,wire,config}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/process, desc: it is in a higher layer}]
        bridge:
          files: ["**/internal/{version,prose,wire,config,process}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/bridge, desc: it is in a higher layer}]
        memory:
          files: ["**/internal/{version,prose,wire,config,process,bridge}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/memory, desc: it is in a higher layer}]
        transport:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/transport, desc: it is in a higher layer}]
        telemetry:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/telemetry, desc: it is in a higher layer}]
        store:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/store, desc: it is in a higher layer}]
        auth:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/auth, desc: it is in a higher layer}]
        login:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/login, desc: it is in a higher layer}]
        replica:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/replica, desc: it is in a higher layer}]
        menu:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/menu, desc: it is in a higher layer}]
        pins:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/pins, desc: it is in a higher layer}]
        approval:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/approval, desc: it is in a higher layer}]
        calllog:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/calllog, desc: it is in a higher layer}]
        tokens:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/tokens, desc: it is in a higher layer}]
        undo:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/undo, desc: it is in a higher layer}]
        model:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/model, desc: it is in a higher layer}]
        cases:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/cases, desc: it is in a higher layer}]
        widget:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/widget, desc: it is in a higher layer}]
        localtools:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/localtools, desc: it is in a higher layer}]
        upstream:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/upstream, desc: it is in a higher layer}]
        codemode:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/codemode, desc: it is in a higher layer}]
        sdkgen:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,codemode,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/sdkgen, desc: it is in a higher layer}]
        embed:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,codemode,sdkgen,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/embed, desc: it is in a higher layer}]
        search:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,codemode,sdkgen,embed,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/search, desc: it is in a higher layer}]
        gateway:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,codemode,sdkgen,embed,search,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/gateway, desc: it is in a higher layer}]
        host:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,codemode,sdkgen,embed,search,gateway,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/host, desc: it is in a higher layer}]
        stats:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,codemode,sdkgen,embed,search,gateway,host,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/stats, desc: it is in a higher layer}]
        lint:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,codemode,sdkgen,embed,search,gateway,host,stats,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/lint, desc: it is in a higher layer}]
        wording:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,codemode,sdkgen,embed,search,gateway,host,stats,lint,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/wording, desc: it is in a higher layer}]
        eval:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,codemode,sdkgen,embed,search,gateway,host,stats,lint,wording,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/eval, desc: it is in a higher layer}]
        tune:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,codemode,sdkgen,embed,search,gateway,host,stats,lint,wording,eval,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/tune, desc: it is in a higher layer}]
        report:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,codemode,sdkgen,embed,search,gateway,host,stats,lint,wording,eval,tune,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/report, desc: it is in a higher layer}]
        setup:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,codemode,sdkgen,embed,search,gateway,host,stats,lint,wording,eval,tune,report,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/setup, desc: it is in a higher layer}]
        app:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,codemode,sdkgen,embed,search,gateway,host,stats,lint,wording,eval,tune,report,setup,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/app$, desc: it is in a higher layer}]
        console:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,codemode,sdkgen,embed,search,gateway,host,stats,lint,wording,eval,tune,report,setup,app,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/console, desc: it is in a higher layer}]
        cli:
          files: ["**/internal/{version,prose,wire,config,process,bridge,memory,transport,telemetry,store,auth,login,replica,menu,pins,approval,calllog,tokens,undo,model,cases,widget,localtools,upstream,codemode,sdkgen,embed,search,gateway,host,stats,lint,wording,eval,tune,report,setup,app,console,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/cli, desc: it is in a higher layer}]
        demo:
          files: ["**/internal/**", "!**/internal/{cli,demo}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/demo, desc: only cli uses it}]
        testenv:
          files: ["**/{cmd,internal}/**", "!$test"]
          deny: [{pkg: github.com/maitre-mcp/maitre/internal/testenv, desc: only tests use it}]
