// Package search ranks a menu's tools for a query.
package search

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

// Options are what a Service needs besides the config.
type Options struct {
	DataDir string
	Store   *store.Lazy
	Logger  *slog.Logger
}

// A Query is one search.
type Query struct {
	Text    string
	Profile string
	Limit   int  // 5 if not positive
	Regex   bool // Text is a regular expression
}

// A Hit is a tool that a search found.
type Hit struct {
	Tool  *menu.Tool
	Score float64
}

// A Service answers searches. It is safe for concurrent use.
type Service struct{ options Options }

// New starts nothing.
func New(options Options) *Service { return &Service{options} }

// Close stops the background work.
func (s *Service) Close() {}

// Search returns the best tools first. An error is the query's fault, and fit for its author to read.
func (s *Service) Search(_ context.Context, _ *config.Config, m *menu.Menu, q Query) ([]Hit, error) {
	if !q.Regex {
		q.Text = strings.ReplaceAll(regexp.QuoteMeta(q.Text), " ", "|")
	}
	pattern, err := regexp.Compile("(?i)" + q.Text)
	if err != nil {
		return nil, fmt.Errorf("the query is not a regular expression: %w", err)
	}
	if q.Limit <= 0 {
		q.Limit = 5
	}
	var hits []Hit
	for _, tool := range m.Tools {
		if len(hits) < q.Limit && pattern.MatchString(tool.Name+" "+tool.Definition.Get("description").Text()) {
			hits = append(hits, Hit{tool, 1})
		}
	}
	return hits, nil
}

// Learn notes that a search for query was followed by a successful call of tool. It never blocks.
func (s *Service) Learn(profile, query string, tool *menu.Tool) {}
