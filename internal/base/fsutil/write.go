package fsutil

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/rogpeppe/go-internal/robustio"
)

var errNotRegular = errors.New("it is not a regular file; name one that is")

// WriteFile puts data at path in one step, so that no reader sees a part of it. The
// file gets mode, even if it existed; its owner and any link to it stay. Its folder must exist.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	target, err := linkTarget(path)
	if err == nil {
		err = replaceFile(target, data, mode, func() error { return nil })
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// ErrChanged says that a file has changed since it was read.
var ErrChanged = errors.New("the file has changed since it was read; look at it again and repeat the edit")

// CompareAndSwap replaces the file's content with after, keeping its mode, or returns ErrChanged
// if it is not before. A nil before also stands for a file that does not exist. Other processes
// that call it wait their turn. Its error leaves out the path.
func CompareAndSwap(path string, before, after []byte) error {
	path, err := linkTarget(path)
	if err != nil {
		return err
	}
	defer lock(path)()
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode()
	}
	if !mode.IsRegular() {
		return errNotRegular
	}
	if err := checkContent(path, before); err != nil || bytes.Equal(before, after) {
		return err
	}
	if mode&0o200 == 0 {
		return errors.New("it is read-only; make it writable, or make the edit by hand")
	}
	// An editor takes no lock, so look once more after the slow part.
	return replaceFile(path, after, mode, func() error { return checkContent(path, before) })
}

func checkContent(path string, want []byte) error {
	now, err := ReadFile(path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case err != nil && !missing:
		return err
	case missing && want != nil, !bytes.Equal(now, want):
		return ErrChanged
	}
	return nil
}

// CheckWritable says why the file at path cannot be replaced, as far as that shows without trying.
func CheckWritable(path string) error {
	target, err := linkTarget(path)
	if err != nil {
		return err
	}
	if info, err := os.Stat(target); err == nil && info.Mode()&0o200 == 0 {
		return fmt.Errorf("%s is read-only", path)
	}
	probe, err := os.CreateTemp(filepath.Dir(target), ".maitre-*.tmp")
	if err != nil {
		return fmt.Errorf("the folder of %s is not writable: %w", path, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// linkTarget follows symbolic links, also to a file that does not exist yet.
func linkTarget(path string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(folder + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, name)
		next, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		path = next
		if !filepath.IsAbs(next) {
			path = folder + string(filepath.Separator) + next
		}
	}
	return "", errors.New("its links go round in a circle; point one at a file")
}

func replaceFile(path string, data []byte, mode fs.FileMode, lastCheck func() error) error {
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return errNotRegular
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".maitre-*.tmp")
	if err != nil {
		return fmt.Errorf("%w; its folder must be writable", err)
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err := errors.Join(err, keepOwner(temp, old), temp.Chmod(mode.Perm()), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := lastCheck(); err != nil {
		return err
	}
	err = robustio.Rename(temp.Name(), path) // on Windows a rename fails while someone reads the file
	if errors.Is(err, syscall.EBUSY) {
		return errors.New("it is mounted on its own, so it cannot be replaced; mount its folder instead")
	}
	return err
}

// lock keeps other maitres from writing path until unlock is called, or this process ends.
// The lock file is removed again, as the folder is the user's.
func lock(path string) (unlock func()) {
	name := path + ".maitre-lock"
	for {
		file, err := lockedfile.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return func() {} // a read-only folder, or a file system without locks: comparing the content has to do
		}
		held, heldErr := file.Stat()
		if current, err := os.Stat(name); heldErr != nil || err == nil && os.SameFile(held, current) {
			return func() {
				if os.Remove(name) != nil {
					defer os.Remove(name) // Windows removes only a file that nobody has open
				}
				_ = file.Close()
			}
		}
		_ = file.Close() // its last holder removed it while we waited
	}
}
