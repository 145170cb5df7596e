package version

import (
	"runtime/debug"
	"testing"
)

func TestEachWayOfBuilding(t *testing.T) {
	const commit, date = "0123456789abcdef0123456789abcdef01234567", "2026-01-02T15:04:05Z"
	clone := []debug.BuildSetting{{Key: "vcs.revision", Value: commit}, {Key: "vcs.time", Value: date}}
	for _, test := range []struct {
		name, stamp, module string
		settings            []debug.BuildSetting
		want                [3]string
	}{
		{"a release", "v1.2.3", "(devel)", clone, [3]string{"v1.2.3", commit, date}},
		{"an edited clone", "", "v0.0.0-20260102150405-0123456789ab+dirty", clone, [3]string{"v0.0.0-20260102150405-0123456789ab+dirty", commit, date}},
		{"install at a commit", "", "v1.2.4-0.20260102150405-0123456789ab", nil, [3]string{"v1.2.4-0.20260102150405-0123456789ab", commit[:12], date}},
		{"install at a tag", "", "v1.2.3-rc.1", nil, [3]string{"v1.2.3-rc.1"}},
		{"go run", "", "(devel)", nil, [3]string{"devel"}},
		{"no record", "", "", nil, [3]string{"devel"}},
	} {
		b := describe(test.stamp, &debug.BuildInfo{Main: debug.Module{Version: test.module}, Settings: test.settings})
		if got := [3]string{b.Version, b.Commit, b.Date}; got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
