// Package version says which build of maitre this is.
package version

import "runtime/debug"

// stamp is set by a release build:
//
//	go build -ldflags "-X github.com/maitre-mcp/maitre/internal/version.stamp=v1.2.3"
var stamp string

// String returns the version that the linker stamped, else the one that the
// Go tool recorded, else "devel".
func String() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
