#!/bin/sh
# Runs every fuzz target in turn, each for the time given: fuzz.sh 30s
set -eu
cd "$(dirname "$0")/.."
time=${1:?usage: fuzz.sh TIME}

# The listing names a package's targets, and then the package on an "ok" line.
listing=$(go test -list '^Fuzz' ./...) || {
	echo "$listing" >&2
	exit 1
}
echo "$listing" |
	awk '/^Fuzz/ { targets[n++] = $1 } /^ok/ { for (i = 0; i < n; i++) print $2, targets[i]; n = 0 }' |
	while read -r package target; do
		echo "== $package $target"
		go test -run '^$' -fuzz "^$target\$" -fuzztime "$time" "$package" </dev/null
	done
