package setup

import (
	"fmt"
	"os"
	"slices"

	"github.com/maitre-mcp/maitre/internal/base/process"
	"github.com/maitre-mcp/maitre/internal/config"
)

// Undo takes back every Connect of the client's file. Changes made since are kept.
// It does not read the config, which may be broken.
func Undo(t Target) (*ConnectReport, error) { return t.withLock(undo) }

func undo(t Target) (*ConnectReport, error) {
	l, err := openState(t.Config)
	if err != nil {
		return nil, err
	}
	before, err := readIfThere(t.File)
	if err != nil {
		return nil, err
	}
	report, after := &ConnectReport{Exact: true}, before
	for _, c := range slices.Backward(l.Connections) {
		if c.File == t.File {
			report.Changed = true
			if after, err = t.revert(l, c, after, report); err != nil {
				return nil, err
			}
		}
	}
	if !report.Changed {
		return report, t.connectedElsewhere()
	}
	if t.DryRun {
		return report, nil
	}
	if _, report.Backup, err = l.backUp(t.File, before); err != nil {
		return nil, err
	}
	if after != nil {
		err = replace(t.File, before, after)
	} else if before != nil {
		err = os.Remove(t.File)
	}
	if err != nil {
		return nil, err
	}
	l.Connections = slices.DeleteFunc(l.Connections, func(c connection) bool { return c.File == t.File })
	return report, l.save()
}

// connectedElsewhere returns an error if the user seems to have left out the --config of Connect.
func (t Target) connectedElsewhere() error {
	if s := (&source{client: t.Client, file: t.File}); s.read() == nil {
		for _, e := range s.entries {
			path := flagValue(e.keys, "--config")
			if !e.isMaitre || path == "" {
				continue
			}
			if other, err := openState(path); err == nil && slices.ContainsFunc(other.Connections, func(c connection) bool { return c.File == t.File }) {
				return fmt.Errorf("%s was connected to another config; add --config %s", t.File, process.QuotePath(path))
			}
		}
	}
	return nil
}

// revert returns data without the edit c, or nil if there was no file before it.
func (t Target) revert(l *state, c connection, data []byte, report *ConnectReport) (original []byte, err error) {
	if c.Backup != "" {
		if original, err = os.ReadFile(l.path(c.Backup)); err != nil {
			return nil, fmt.Errorf("cannot read the backup: %w; put it back, or edit %s by hand", err, t.File)
		}
	}
	if data == nil || config.Hash(data) == c.After {
		report.Moved = append(report.Moved, c.Removed...)
		return original, nil
	}
	report.Exact = false
	was, err := parseDocument(l.path(c.Backup), original, t.Client.block)
	if err != nil {
		return nil, err
	}
	doc, err := parseDocument(t.File, data, t.Client.block)
	if err != nil {
		return nil, err
	}
	if err := putBack(doc, was, c, report); err != nil {
		return nil, err
	}
	return doc.bytes()
}

func putBack(doc, was document, c connection, report *ConnectReport) error {
	doc.remove(c.Entry)
	if d, ok := doc.(*jsonDocument); ok && !slices.Contains(was.root().Get("mcp", "allowed").Texts(), c.Entry) {
		d.allow(c.Entry, false)
	}
	for _, m := range was.members() {
		if m.name != c.Entry && !slices.Contains(c.Removed, m.name) {
			continue
		}
		if _, taken := findMember(doc, m.name); taken {
			report.Stay = append(report.Stay, Outcome{Name: m.name, Text: "the file has a newer entry of this name"})
			continue
		}
		if err := doc.add(m); err != nil {
			return err
		}
		if m.name != c.Entry {
			report.Moved = append(report.Moved, m.name)
		}
	}
	return nil
}
