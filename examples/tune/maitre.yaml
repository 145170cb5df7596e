# The menu and the models behind the figures in docs/tune.md.
# CATALOGS is a folder with the saved tools/list results of three real servers, which that page names.
servers:
  fs: {catalog: "${CATALOGS}/filesystem.json"}
  memory: {catalog: "${CATALOGS}/memory.json"}
  docs: {catalog: "${CATALOGS}/context7.json"}

models:
  small:
    url: ${SMALL_URL:-http://127.0.0.1:8080/v1}
    model: SmolLM2-360M-Instruct
    tool_calls: text
    tool_example: true
    temperature: 0
    max_tokens: 48
    concurrency: 1
    # The run scores only names, so each reply is ended after the tool's.
    options: {stop: ['"arguments"']}
  large:
    url: ${WRITER_URL:-http://127.0.0.1:8081/v1}
    model: SmolLM2-1.7B-Instruct
    tool_calls: text
    tool_example: true
    temperature: 0
    max_tokens: 48
    concurrency: 1
    timeout: 2h # on a small CPU, reading the menu takes minutes
    options: {stop: ['"arguments"']}
  writer:
    url: ${WRITER_URL:-http://127.0.0.1:8081/v1}
    model: SmolLM2-1.7B-Instruct
    temperature: 0
    max_tokens: 100
    concurrency: 1
