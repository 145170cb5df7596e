#!/bin/sh
# usage: serve-model.sh PORT MODEL...
# Serves models that `make model` has installed, on loopback, apart from any Ollama that the user has.
set -eu
tools=$(cd "$(dirname "$0")/../.tools" && pwd)
export HOME="$tools/ollama" OLLAMA_HOST="127.0.0.1:$1" OLLAMA_NO_CLOUD=1
# Ollama's default of 4,096 tokens is too few for many menus.
export OLLAMA_CONTEXT_LENGTH="${OLLAMA_CONTEXT_LENGTH:-8192}"
shift
mkdir -p "$HOME"

# Only a running server can import a model.
import_models() {
	until "$tools/bin/ollama" list >/dev/null 2>&1; do
		kill -0 $$ 2>/dev/null || return
		sleep 1
	done
	for model; do
		"$tools/bin/ollama" create "$model" --file "$tools/models/$model.Modelfile"
	done
	echo "Serving $* at http://$OLLAMA_HOST/v1"
}

import_models "$@" &
exec "$tools/bin/ollama" serve
