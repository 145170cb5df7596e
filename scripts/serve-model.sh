#!/bin/sh
# usage: serve-model.sh MODEL PORT [FLAG...]
# Serves a model that `make model` has installed, on loopback.
set -eu
tools=$(dirname "$0")/../.tools
model=$1 port=$2
shift 2
exec "$tools/bin/llama-server" --model "$tools/models/$model.gguf" --host 127.0.0.1 --port "$port" \
	--ctx-size 8192 --parallel 1 --flash-attn on --ubatch-size 1024 --no-webui "$@"
