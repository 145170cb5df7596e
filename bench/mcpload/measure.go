package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

var errNeverReady = errors.New("the gateway never became ready")

// measure takes a gateway through the stages of a run, and prints the report.
func measure(ctx context.Context, first *client, opts runOptions, launched time.Time) error {
	active := &sessions{clients: []*client{first}}
	call, tools, listed, err := waitUntilReady(ctx, active, opts)
	if err != nil {
		return fmt.Errorf("%w: %w", errNeverReady, err)
	}
	read := func() resourceUsage { return settledUsage(ctx, opts.pid, opts.settle) }
	r := report{Label: opts.label, Workload: opts.workload, Concurrency: opts.concurrency}
	r.FirstListMillis = tenths(listed.Sub(launched).Seconds() * 1e3)
	r.IdleMiB = mebibytes(read().privateKiB)

	// What a gateway sets up at its first call is no cost of a session or of a large result.
	small, err := newWorkload(active, tools, runOptions{workload: "echo", tools: opts.tools, tenant: opts.tenant})
	if err != nil {
		return err
	}
	r.addErrors(applyLoad(ctx, small, 1, 1, opts.timeout))

	var idle []*client
	if opts.idleSessions > 0 {
		r.BeforeSessionsMiB = mebibytes(read().privateKiB)
		if idle, err = openSessions(ctx, first, opts.idleSessions, opts.streams); err != nil {
			return err
		}
		r.AfterSessionsMiB = mebibytes(read().privateKiB)
	}
	others, err := openSessions(ctx, first, opts.sessions-1, false)
	if err != nil {
		return err
	}
	active.clients = append(active.clients, others...)

	r.addErrors(applyLoad(ctx, call, opts.concurrency, opts.count, opts.warmup))
	before := read()
	resetPeaks(opts.pid)
	result := applyLoad(ctx, call, opts.concurrency, opts.count, opts.duration)
	r.addLoad(result, before, read())
	if err := r.print(); err != nil {
		return err
	}
	if r.Errors > 0 {
		return fmt.Errorf("%d calls failed, the first with: %s", r.Errors, r.FirstError)
	}
	if err := pingAll(ctx, idle); err != nil {
		return err
	}
	return ctx.Err()
}

// waitUntilReady shakes hands and then lists tools until the list is complete,
// since many gateways answer before their upstreams have connected. It returns
// the workload, that list, and the time at which it arrived.
func waitUntilReady(ctx context.Context, s *sessions, opts runOptions) (call workload, tools []string, listed time.Time, err error) {
	c := s.next()
	if err := retry(ctx, func() error { return c.open(ctx) }); err != nil {
		return nil, nil, listed, err
	}
	err = retry(ctx, func() error {
		asked := time.Now()
		names, waited, err := c.listTools(ctx)
		if err != nil {
			return err
		}
		tools, listed = names, asked.Add(waited)
		call, err = newWorkload(s, tools, opts)
		return err
	})
	return call, tools, listed, err
}
