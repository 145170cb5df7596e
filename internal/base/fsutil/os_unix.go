//go:build unix

package fsutil

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// keepOwner gives file the owner and group of old, which may be nil.
func keepOwner(file *os.File, old fs.FileInfo) error {
	now, err := file.Stat()
	if old == nil || err != nil {
		return err
	}
	want, ok := old.Sys().(*syscall.Stat_t)
	have, _ := now.Sys().(*syscall.Stat_t)
	if !ok || want.Uid == have.Uid && want.Gid == have.Gid {
		return nil
	}
	if err := file.Chown(int(want.Uid), int(want.Gid)); err != nil {
		return fmt.Errorf("its owner and group cannot be kept: %w; run maitre as its owner", errors.Unwrap(err))
	}
	return nil
}

// ChangeTime returns when the file was last touched in any way. Unlike the
// modification time, no program can set it back.
func ChangeTime(path string) (time.Time, bool) {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return time.Time{}, false
	}
	return time.Unix(stat.Ctim.Unix()), true
}
