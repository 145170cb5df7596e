// Package version says which build of maitre this is.
package version

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"
)

// stamp is set by a release build:
//
//	go build -ldflags "-X github.com/maitre-mcp/maitre/internal/base/version.stamp=v1.2.3"
var stamp string

// A Build is what a binary knows of its making. Commit and Date are empty where
// the Go tool records neither, as under "go run".
type Build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit"`
	Date     string `json:"date"` // of the commit, in RFC 3339, so that a rebuild says the same
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Current returns this binary's Build.
func Current() Build { return current() }

// String returns the version that the linker stamped, else the one that the
// Go tool recorded, else "devel".
func String() string { return current().Version }

var current = sync.OnceValue(func() Build {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return describe(stamp, info)
})

func describe(stamp string, info *debug.BuildInfo) Build {
	b := Build{
		Version: cmp.Or(stamp, strings.TrimPrefix(info.Main.Version, "(devel)"), "devel"),
		Go:      runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
	b.Commit, b.Date = inPseudoVersion(info.Main.Version)
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			b.Commit = setting.Value
		case "vcs.time":
			b.Date = setting.Value
		}
	}
	return b
}

// inPseudoVersion reads a version such as v0.0.0-20260102150405-0123456789ab,
// which is all that "go install MODULE@COMMIT" records.
func inPseudoVersion(version string) (commit, date string) {
	parts := strings.FieldsFunc(version, func(r rune) bool { return r == '-' || r == '.' })
	if len(parts) < 2 {
		return "", ""
	}
	at, err := time.Parse("20060102150405", parts[len(parts)-2])
	if err != nil {
		return "", ""
	}
	return parts[len(parts)-1], at.Format(time.RFC3339)
}
