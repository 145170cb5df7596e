#!/bin/sh
# Prints the licences of all that a maitre binary holds, on any platform. It fails if a module has none.
set -eu
cd "$(dirname "$0")/.."
export LC_ALL=C CGO_ENABLED=0

heading() { printf '\n\n======== %s\n' "$*"; }

# licences_in DIR... prints the licence files that are directly in those folders.
licences_in() {
	find "$@" -maxdepth 1 -type f ! -name '*.go' \
		\( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -iname 'patents*' \) | sort -u |
		while IFS= read -r file; do
			printf '\n---- %s\n\n' "${file#"$1"/}"
			cat "$file"
		done
}

# Each line is a linked package: its module, the module's folder and its own, between bars.
format='{{if and .Module (not .Module.Main)}}{{.Module.Path}} {{.Module.Version}}|{{.Module.Dir}}|{{.Dir}}{{end}}'
linked=$(for os in linux darwin windows; do
	for arch in amd64 arm64; do
		GOOS=$os GOARCH=$arch go list -deps -f "$format" ./cmd/maitre || exit
	done
done)

# module_licences NAME ROOT also looks between the root and each linked package, where copied code keeps its own licence.
module_licences() {
	name=$1
	set -- "$2"
	while IFS= read -r dir; do
		while [ "${#dir}" -gt "${#1}" ]; do
			set -- "$@" "$dir"
			dir=${dir%/*}
		done
	done <<-EOF
		$(printf '%s\n' "$linked" | grep -F "$name|" | cut -d'|' -f3 | sort -u)
	EOF
	licences_in "$@"
}

echo "maitre includes the following software and data, under these terms."

heading "The Go standard library and runtime, $(go env GOVERSION)"
goroot=$(go env GOROOT)
# Some distributions keep the licence elsewhere, but the vendored code has the same one.
licences_in "$goroot/." | grep '' || licences_in "$goroot/src/vendor/golang.org/x/net" | grep ''

heading "The web console's packages"
cat internal/console/web/dist/NOTICES.txt

heading "The tokenizer's tables"
cat internal/menu/tokens/NOTICE

printf '%s\n' "$linked" | cut -d'|' -f1,2 | sort -u | while IFS='|' read -r module root; do
	heading "$module"
	module_licences "$module" "$root" | grep -a '' || {
		echo "notices.sh: $module has no licence file; find its terms before you ship it" >&2
		exit 1
	}
done
