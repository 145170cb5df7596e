# The model behind the bias figures in docs/tune.md. `make model` serves it.
models:
  small:
    url: ${SMALL_URL:-http://127.0.0.1:8080/v1}
    model: SmolLM2-360M-Instruct
    tool_calls: text
    tool_example: true
    temperature: 0
    max_tokens: 48
    concurrency: 1
    # Only the tool's name is scored, so each reply is ended after it.
    options: {stop: ['"arguments"']}
