package cli

import (
	"fmt"
	"io"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
)

// readStdin reads what could still go into one message. what names it in an error.
func readStdin(stdin io.Reader, what string, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(stdin, limit+1))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", what, err)
	}
	if int64(len(data)) > limit {
		return nil, usagef("read %s: stdin holds more than max_message_size (%d bytes); send less, or raise that in the config", what, limit)
	}
	return fsutil.Decode(data), nil
}
