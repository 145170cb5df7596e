// Package fsutil reads files of a bounded size, decodes their text, replaces
// them atomically, and finds the user's home folder.
package fsutil

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// MaxSize is the most that ReadFile reads.
const MaxSize = 64 << 20

// ReadFile reads a file of a bounded size. Its error leaves out the path.
func ReadFile(path string) ([]byte, error) {
	var data []byte
	file, err := os.Open(filepath.Clean(path))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(file, MaxSize+1))
		_ = file.Close() // it was only read
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathError.Err
	}
	if len(data) > MaxSize {
		return nil, fmt.Errorf("it is larger than %d MiB", MaxSize>>20)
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

// Exists reports whether there is a file or a folder at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// SameFile reports whether both paths lead to one file.
func SameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
