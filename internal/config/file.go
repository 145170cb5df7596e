package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// ReadFile reads a file of a bounded size. Its error leaves out the path.
func ReadFile(path string) ([]byte, error) {
	var data []byte
	file, err := os.Open(filepath.Clean(path))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(file, maxFileSize+1))
		_ = file.Close() // it was only read
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathError.Err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxFileSize>>20)
	}
	return data, err
}

// ReadNamedFile is ReadFile with the path in its error, as os.ReadFile has it.
func ReadNamedFile(path string) ([]byte, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return data, nil
}

// ReadText reads a file as UTF-8, whatever its byte order mark says. Its error leaves out the path.
func ReadText(path string) (string, error) {
	data, err := ReadFile(path)
	if err != nil {
		return "", err
	}
	return PlainText(data)
}

// PlainText returns a file's content as UTF-8, whatever its byte order mark says.
func PlainText(data []byte) (string, error) {
	data, err := plainText(data)
	return string(data), err
}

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
		if path = next; !filepath.IsAbs(next) {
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
	return rename(temp.Name(), path)
}

// lock keeps other maitres from writing path until unlock is called, or this process ends.
func lock(path string) (unlock func(), err error) {
	const patience = 10 * time.Second
	for start := time.Now(); time.Since(start) < patience; time.Sleep(5 * time.Millisecond) {
		if unlock, err := tryLock(path); unlock != nil || err != nil {
			return unlock, err
		}
	}
	return nil, errors.New("another program keeps it locked; try again when that is done")
}
