// Package fsutil reads files of a bounded size, decodes their text, replaces
// them atomically, and finds the user's home folder.
package fsutil

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf16"
	"unicode/utf8"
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

// ReadText is ReadFile followed by Text. Its error leaves out the path.
func ReadText(path string) (string, error) {
	data, err := ReadFile(path)
	if err != nil {
		return "", err
	}
	return Text(data)
}

// Text returns a file's content as UTF-8 with "\n" for line ends. With an error it returns the text before the fault.
func Text(data []byte) (string, error) {
	data, err := plainText(data)
	return string(data), err
}

// plainText undoes what editors add: a BOM, UTF-16, CRLF. With an error it
// returns the text before the fault.
func plainText(data []byte) ([]byte, error) {
	if order := UTF16Order(data); order != nil {
		data = FromUTF16(data, order)
	}
	data = bytes.TrimLeft(data, "\ufeff")
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			return data[:i], errors.New("the text is neither UTF-8 nor UTF-16; save the file as UTF-8")
		}
		i += size
	}
	return data, nil
}

// UTF16Order returns nil for text that is not UTF-16.
func UTF16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

// FromUTF16 returns data as UTF-8.
func FromUTF16(data []byte, order binary.ByteOrder) []byte {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}
