package gc

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
)

// unmapCode lets go of the pages of code that start-up touched. Every linked
// package runs a little then, and Linux maps its neighbours too, so most of the
// binary would stay resident though it never runs again. A page that is still
// needed comes back from the file cache.
func unmapCode() {
	here, _, _, _ := runtime.Caller(0)
	maps, _ := os.ReadFile("/proc/self/maps") // without it, the pages stay
	for line := range strings.Lines(string(maps)) {
		var start, end, offset uintptr
		var access, device string
		var inode uint64
		_, err := fmt.Sscanf(line, "%x-%x %s %x %s %d", &start, &end, &access, &offset, &device, &inode)
		// Only a file's own unwritable pages can be read again: a packed binary's code has no file.
		if err == nil && start <= here && here < end && access == "r-xp" && inode != 0 {
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_DONTNEED)
		}
	}
}
