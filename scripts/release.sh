#!/bin/sh
# Builds the archives, packages and checksums in dist/. It publishes nothing.
# Usage: release.sh [OS_ARCH...]; by default, every target of .goreleaser.yaml.
set -eu
cd "$(dirname "$0")/.."
umask 022

fail() {
	echo "release.sh: $*" >&2
	exit 1
}

goreleaser=${GORELEASER:-.tools/bin/goreleaser}
[ -x "$goreleaser" ] || fail "there is no GoReleaser; put it on PATH or install micromamba, and run make -B release"
[ -e .git ] || fail "a release records its commit; run this in a git clone"

# GoReleaser forgets the commit in a clone with no remote, so the version is worked out here.
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
version=$(git describe --tags --exact-match --match 'v[0-9]*' 2>/dev/null ||
	TZ=UTC git log -1 --abbrev=12 --date=format-local:%Y%m%d%H%M%S --format=v0.0.0-%cd-%h)
[ -z "$(git status --porcelain)" ] || version=$version+dirty
export SOURCE_DATE_EPOCH RELEASE_VERSION="${version#v}"

papers=.tools/release
rm -rf "$papers"
mkdir -p "$papers"
git ls-files -z README.md CHANGELOG.md CONTRIBUTING.md docs examples maitre.schema.json | xargs -0 tar -cf - | tar -xf - -C "$papers"
if [ -f LICENSE ]; then
	cp LICENSE "$papers"
else
	echo "release.sh: the repository has no LICENSE, so this release has none" >&2
fi
scripts/notices.sh >"$papers/THIRD-PARTY-NOTICES.txt"

narrow=
[ $# = 0 ] || narrow="s/^\( *targets:\).*/\1 [$(echo "$*" | tr ' ' ,)]/"
sed "$narrow" .goreleaser.yaml >.tools/goreleaser.yaml
# One target at a time, since the compiler already uses every core.
exec "$goreleaser" release --config .tools/goreleaser.yaml --snapshot --clean --parallelism 1 --timeout 3h
