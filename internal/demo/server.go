package demo

import (
	"bufio"
	"bytes"
	_ "embed"
	"errors"
	"io"

	"github.com/maitre-mcp/maitre/internal/version"
	"github.com/maitre-mcp/maitre/internal/wire"
)

//go:embed tools.json
var toolDefinitions []byte

// Serve runs the task-list server until in ends. It answers one request at a
// time, in the revisions that open with initialize.
func Serve(in io.Reader, out io.Writer) error {
	tasks := newTaskList()
	lines := bufio.NewReader(in)
	for {
		line, readErr := lines.ReadBytes('\n')
		if reply := answer(tasks, line); reply != nil {
			if _, err := out.Write(append(reply.AppendTo(nil), '\n')); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}

// answer returns the reply to one line, or nil if it needs none.
func answer(tasks *taskList, line []byte) *wire.Message {
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	}
	m, err := wire.Parse(line)
	if err != nil {
		return wire.Failure(m.ID, err)
	}
	if !m.IsRequest() {
		return nil
	}
	result, err := handle(tasks, m.Method, m.Params)
	if err != nil {
		return wire.Failure(m.ID, err)
	}
	return wire.Success(m.ID, result)
}

func handle(tasks *taskList, method string, params wire.Value) (wire.Value, error) {
	switch method {
	case wire.Initialize:
		return greeting(wire.Revision(params.Get("protocolVersion").Text())), nil
	case wire.Ping:
		return wire.EmptyObject, nil
	case wire.ToolsList:
		return wire.EmptyObject.With("tools", wire.Value(bytes.TrimSpace(toolDefinitions)).Compact()), nil
	case wire.ToolsCall:
		return tasks.call(params.Get("name").Text(), params.Get("arguments"))
	}
	return nil, wire.Errorf(wire.CodeMethodNotFound, "unknown method %q", method)
}

func greeting(revision wire.Revision) wire.Value {
	if !revision.Known() || revision.Modern() {
		revision = wire.LatestLegacy
	}
	return wire.Object{}.
		Set("protocolVersion", wire.String(string(revision))).
		Set("capabilities", wire.Value(`{"tools":{}}`)).
		Set("serverInfo", wire.Value(`{"name":"maitre-demo-tasks"}`).With("version", wire.String(version.String()))).
		Set("instructions", wire.String("A personal task list. Before adding a task, check with list_tasks that it is not there already.")).
		Encode()
}
