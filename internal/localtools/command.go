package localtools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/process"
	"github.com/maitre-mcp/maitre/internal/wire"
)

// stderrLines is how much of a failed command's stderr is shown.
const stderrLines = 20

var (
	errNUL    = errors.New("holds a NUL character, which a command cannot be given; remove it")
	errOption = errors.New(`starts with "-", so the command would take it for an option; give a value that does not`)
	errClimbs = errors.New(`has ".." in it, which would lead out of the tool's folder; give a path inside it`)
)

// inCommand guards a value in a variable or, with options, in an argument that could be read as one.
func (t *tool) inCommand(options bool) escape {
	return func(before, param string, value wire.Value) (string, error) {
		text := textOf(value)
		folder := strings.LastIndexAny(before, `/\`)
		switch {
		case strings.ContainsRune(text, 0):
			return "", errNUL
		case t.vouchesFor(param, value):
		case options && before == "" && strings.HasPrefix(text, "-"):
			return "", errOption
		case folder >= 0 && text != "" && slices.Contains(segments(before[folder:]+text), ".."):
			return "", errClimbs
		}
		return text, nil
	}
}

func (t *tool) spec(v values) (process.Spec, error) {
	spec := process.Spec{Command: t.Command[0], Dir: t.Cwd, Env: map[string]string{}}
	for i, word := range t.Command[1:] {
		args, err := v.spread(config.ParseTemplate(word), t.inCommand(!slices.Contains(t.Command[1:1+i], "--")))
		if err != nil {
			return spec, err
		}
		spec.Args = append(spec.Args, args...)
	}
	for name, text := range t.Env {
		if template := config.ParseTemplate(text); !v.lacks(template) {
			var err error
			if spec.Env[name], err = v.fill(template, t.inCommand(false)); err != nil {
				return spec, err
			}
		}
	}
	return spec, nil
}

func (t *tool) stdin(v values) string {
	if t.Stdin.IsString() {
		return v.text(config.ParseTemplate(t.Stdin.Text()))
	}
	return string(v.json(t.Stdin))
}

// runCommand returns once the command, and all that it started, has ended.
func (l *Link) runCommand(ctx context.Context, t *tool, v values) ([]byte, error) {
	spec, err := t.spec(v)
	if err != nil {
		return nil, err
	}
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var mu sync.Mutex // a process that has left the group can write after the end
	var complaints []string
	spec.Stderr = func(line string) {
		mu.Lock()
		defer mu.Unlock()
		complaints = append(complaints[max(0, len(complaints)+1-stderrLines):], line)
	}
	child, err := process.Start(spec)
	if err != nil {
		return nil, err
	}
	defer child.Stop()
	defer context.AfterFunc(ctx, child.Terminate)()
	go func() {
		_, _ = io.WriteString(child.Stdin, t.stdin(v)) // a command need not read it
		_ = child.Stdin.Close()
	}()
	output, err := l.collect(t, child.Stdout)
	if err != nil {
		child.Terminate()
		_, _ = io.Copy(io.Discard, child.Stdout) // to its end, which closes it
		return output, err
	}
	if <-child.Exited(); child.Succeeded() && ctx.Err() == nil {
		return output, nil
	}
	mu.Lock()
	defer mu.Unlock()
	return output, fmt.Errorf("the command %w%s", child.ExitError(), strings.Join(append([]string{""}, complaints...), "\n"))
}
