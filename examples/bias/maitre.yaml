# The model behind the bias figures in docs/tune.md. `make model` serves it.
models:
  smollm3:
    url: ${MODEL_URL:-http://127.0.0.1:8080/v1}
    model: SmolLM3-3B
    call_start: "<tool_call>\n{\"name\": \""
    temperature: 0
    max_tokens: 80
    concurrency: 20
    timeout: 30m # on a CPU, a request waits for those before it
