# The menu and the models behind the figures in docs/tune.md.
# CATALOGS is a folder with the saved tools/list results of three real servers, which that page names.
servers:
  fs: {catalog: "${CATALOGS}/filesystem.json"}
  memory: {catalog: "${CATALOGS}/memory.json"}
  docs: {catalog: "${CATALOGS}/context7.json"}

models:
  smollm3:
    url: ${MODEL_URL:-http://127.0.0.1:8080/v1}
    model: SmolLM3-3B
    call_start: "<tool_call>\n{\"name\": \""
    temperature: 0
    max_tokens: 80
    concurrency: 20
    timeout: 30m # on a CPU, a request waits for those before it
  granite:
    url: ${MODEL_URL:-http://127.0.0.1:8080/v1}
    model: granite-3.3-2b-instruct
    call_start: '<|tool_call|>[{"name": "'
    temperature: 0
    max_tokens: 80
    concurrency: 20
    timeout: 30m # on a CPU, a request waits for those before it
