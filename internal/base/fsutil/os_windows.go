package fsutil

import (
	"io/fs"
	"os"
	"time"
)

// keepOwner has nothing to do: a new file takes its access rules from its folder.
func keepOwner(*os.File, fs.FileInfo) error { return nil }

// ChangeTime is not known here, so a watched file is read each time.
func ChangeTime(string) (time.Time, bool) { return time.Time{}, false }
