# A menu of 25 tools to tune. cases.jsonl is model-written and model-labelled, by Claude.
# CATALOGS is a folder with the saved tools/list results of @modelcontextprotocol/server-filesystem
# and server-memory 2026.8.31, and of @upstash/context7-mcp 4.7.1.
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
