//go:build unix

package fsutil

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// tryLock returns neither result while another holds the lock. It locks the
// folder, which outlives the rename and leaves no file behind.
func tryLock(path string) (unlock func(), err error) {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	// Any other error means a file system without such locks, where comparing the content has to do.
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, unix.EINTR) {
		return nil, folder.Close()
	}
	return func() { _ = folder.Close() }, nil
}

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

func rename(from, to string) error {
	err := os.Rename(from, to)
	if errors.Is(err, unix.EBUSY) {
		return errors.New("it is mounted on its own, so it cannot be replaced; mount its folder instead")
	}
	return err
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
