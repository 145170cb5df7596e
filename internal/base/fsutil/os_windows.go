package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// tryLock returns neither result while another holds the lock, which is a file
// that Windows removes when its one handle closes.
func tryLock(path string) (unlock func(), err error) {
	name, err := windows.UTF16PtrFromString(path + ".maitre-lock")
	if err != nil {
		return nil, err
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return func() { _ = windows.CloseHandle(handle) }, nil
}

// keepOwner has nothing to do: a new file takes its access rules from its folder.
func keepOwner(*os.File, fs.FileInfo) error { return nil }

// rename tries for a while, as it fails whenever someone is reading the file.
func rename(from, to string) (err error) {
	for range 50 {
		if err = os.Rename(from, to); err == nil {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	return err
}

// ChangeTime is not known here, so a watched file is read each time.
func ChangeTime(string) (time.Time, bool) { return time.Time{}, false }
