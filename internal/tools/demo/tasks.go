package demo

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const defaultUser = "guest"

// The board's columns.
const (
	open  = "open"
	doing = "doing"
	done  = "done"
)

type task struct {
	id                         int64
	title, due, source, status string
}

// A taskList holds every user's tasks, in memory.
type taskList struct {
	byUser map[string][]*task
	lastID int64
}

// newTaskList starts with a few tasks, so that a first question has an answer.
func newTaskList() *taskList {
	l := &taskList{byUser: map[string][]*task{}}
	l.store(defaultUser, &task{title: "Start the demo", source: "demo", status: done})
	l.store(defaultUser, &task{title: "Connect a client", source: "demo", status: open})
	l.store(defaultUser, &task{title: "Edit a description in the demo's config", source: "demo", status: open})
	return l
}

func (l *taskList) store(user string, t *task) {
	l.lastID++
	t.id = l.lastID
	l.byUser[user] = append(l.byUser[user], t)
}

// call runs a tool. Wrong arguments give a result, which a model can read and act on.
func (l *taskList) call(name string, arguments wire.Value) (wire.Value, error) {
	tool := map[string]func(user string, arguments wire.Value) (wire.Value, error){
		"list_tasks": l.list, "add_task": l.add, "complete_task": l.complete, "move_task": l.move, "delete_all_tasks": l.deleteAll,
	}[name]
	if tool == nil {
		return nil, wire.Errorf(wire.CodeInvalidParams, "unknown tool %q", name)
	}
	user, err := userOf(arguments)
	if err != nil {
		return wire.ErrorResult(err.Error()), nil
	}
	outcome, err := tool(user, arguments)
	if err != nil {
		return wire.ErrorResult(err.Error()), nil
	}
	outcome = outcome.With("user", wire.String(user))
	// The widget redraws from the whole board. The text spares a model reading it again.
	return wire.Object{}.
		Set("content", wire.Array(wire.TextBlock(string(outcome)))).
		Set("structuredContent", outcome.With("board", l.matching(user, "all"))).
		Encode(), nil
}

// userOf takes the user from whichever of its two names was filled.
func userOf(arguments wire.Value) (string, error) {
	user := defaultUser
	for _, name := range []string{"_user", "_user_id"} {
		switch given, err := textArgument(arguments, name, defaultUser); {
		case err != nil:
			return "", err
		case user == defaultUser:
			user = given
		case given != defaultUser && given != user:
			return "", errors.New("_user and _user_id name different users; send only one")
		}
	}
	return user, nil
}

func (l *taskList) list(user string, arguments wire.Value) (wire.Value, error) {
	status, err := textArgument(arguments, "status", open)
	if err != nil || !slices.Contains([]string{open, doing, done, "all"}, status) {
		return nil, errors.New(`status must be "open", "doing", "done" or "all"`)
	}
	return wire.EmptyObject.With("tasks", l.matching(user, status)), nil
}

func (l *taskList) matching(user, status string) wire.Value {
	var found []wire.Value
	for _, t := range l.byUser[user] {
		if status == "all" || status == t.status || status == open && t.status == doing {
			found = append(found, t.encode())
		}
	}
	return wire.Array(found...)
}

func (l *taskList) add(user string, arguments wire.Value) (wire.Value, error) {
	title := strings.TrimSpace(arguments.Get("title").Text())
	if title == "" {
		return nil, errors.New("title is required: a text that says what needs doing")
	}
	due, err := textArgument(arguments, "due", "")
	if err == nil && due != "" {
		_, err = time.Parse(time.DateOnly, due)
	}
	if err != nil {
		return nil, errors.New("due must be a day written as YYYY-MM-DD, or left out")
	}
	source, err := textArgument(arguments, "source", "api")
	if err != nil {
		return nil, err
	}
	t := &task{title: title, due: due, source: source, status: open}
	l.store(user, t)
	return wire.EmptyObject.With("task", t.encode()), nil
}

func (l *taskList) complete(user string, arguments wire.Value) (wire.Value, error) {
	return l.setStatus(user, arguments, done)
}

func (l *taskList) move(user string, arguments wire.Value) (wire.Value, error) {
	status := arguments.Get("status").Text()
	if status != open && status != doing {
		return nil, errors.New(`status must be "open" or "doing"; to finish a task, complete it`)
	}
	return l.setStatus(user, arguments, status)
}

func (l *taskList) setStatus(user string, arguments wire.Value, status string) (wire.Value, error) {
	id, ok := arguments.Get("id").Int()
	if !ok {
		return nil, errors.New("id is required: the whole number that the list shows for the task")
	}
	for _, t := range l.byUser[user] {
		if t.id == id {
			t.status = status
			return wire.EmptyObject.With("task", t.encode()), nil
		}
	}
	return nil, fmt.Errorf("there is no task %d; list the tasks to see their ids", id)
}

func (l *taskList) deleteAll(user string, _ wire.Value) (wire.Value, error) {
	count := len(l.byUser[user])
	delete(l.byUser, user)
	return wire.EmptyObject.With("deleted", wire.Int(int64(count))), nil
}

func textArgument(arguments wire.Value, name, fallback string) (string, error) {
	value := arguments.Get(name)
	if !value.IsSet() {
		return fallback, nil
	}
	if !value.IsString() {
		return "", fmt.Errorf("%s must be a string", name)
	}
	return value.Text(), nil
}

func (t *task) encode() wire.Value {
	object := wire.Object{}.
		Set("id", wire.Int(t.id)).
		Set("title", wire.String(t.title)).
		Set("status", wire.String(t.status)).
		Set("source", wire.String(t.source))
	if t.due != "" {
		object = object.Set("due", wire.String(t.due))
	}
	return object.Encode()
}
