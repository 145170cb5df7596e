package sdkgen

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/maitre-mcp/maitre/internal/mcp/transport"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/tools/codemode"
)

// maxOpenCalls is how many of a script's calls run at once. Further ones wait their turn.
const maxOpenCalls = 32

// A Caller makes a tools/call request with the given params.
type Caller func(ctx context.Context, params wire.Value) (wire.Value, error)

// Serve answers a generated runtime until in or ctx ends, which cancels the open calls.
//
// It speaks JSON-RPC, a message to a line. The methods take {name, arguments}:
// "call_raw" gives the result of tools/call, and "call" what run_code makes of it.
func Serve(ctx context.Context, in io.Reader, out io.Writer, maxLine int64, call Caller) error {
	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var writing sync.Mutex
	slots := make(chan struct{}, maxOpenCalls)
	for lines := readLines(ctx, in, maxLine, stop); ; {
		select {
		case line := <-lines:
			calls.Go(func() {
				slots <- struct{}{}
				defer func() { <-slots }()
				reply := append(answer(ctx, line, call).AppendTo(nil), '\n')
				writing.Lock()
				defer writing.Unlock()
				if _, err := out.Write(reply); err != nil {
					stop(err)
				}
			})
		case <-ctx.Done():
			if err := context.Cause(ctx); !errors.Is(err, io.EOF) && !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		}
	}
}

// readLines starts a goroutine that may outlive Serve, since a read cannot be interrupted.
func readLines(ctx context.Context, in io.Reader, maxLine int64, stop context.CancelCauseFunc) <-chan []byte {
	lines := make(chan []byte)
	go func() {
		for reader := transport.NewLineReader(in, maxLine); ctx.Err() == nil; {
			line, err := reader.Next()
			if err != nil {
				stop(err)
				return
			}
			select {
			case lines <- line:
			case <-ctx.Done():
			}
		}
	}()
	return lines
}

func answer(ctx context.Context, line []byte, call Caller) *wire.Message {
	request, err := wire.Parse(line)
	switch {
	case err != nil:
		return wire.Failure(request.ID, err)
	case ctx.Err() != nil:
		return wire.Failure(request.ID, context.Cause(ctx))
	case request.Method != "call" && request.Method != "call_raw":
		return wire.Failure(request.ID, wire.Errorf(wire.CodeMethodNotFound, `these wrappers are from another version of maitre; run "maitre sdk" again`))
	}
	// A script is not the application, so it has no _meta with which to fill hidden parameters.
	params := wire.Object{}.Set("name", request.Params.Get("name")).Set("arguments", request.Params.Get("arguments"))
	result, err := call(ctx, params.Encode())
	if err == nil && request.Method == "call" {
		result, err = codemode.Unwrap(result)
	}
	if err != nil {
		return wire.Failure(request.ID, err)
	}
	return wire.Success(request.ID, result)
}
