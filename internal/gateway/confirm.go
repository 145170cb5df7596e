package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

const (
	// maxShownValue is how many characters of one argument a question shows.
	maxShownValue = 4000
	// maxIndented is how deep a value may nest and still be indented, which costs the square of its depth.
	maxIndented = 16
)

// A Pending is a call that waits for the user's word.
type Pending struct {
	Tool      *menu.Tool
	Arguments wire.Value // as the server will get them, with hidden values masked
}

// Shown gives the arguments in a form that hides nothing from a reader.
func (p Pending) Shown() string { return showArguments(p.Arguments, maxShownValue) }

// ShowWhole is Shown with nothing cut, for a page that can scroll.
func ShowWhole(arguments wire.Value) string { return showArguments(arguments, math.MaxInt) }

// Question asks whether the call may run.
func (p Pending) Question() string { return fmt.Sprintf("Run %s?\n\n%s", p.Tool.Name, p.Shown()) }

// needsConsent is never true of run_code or a workflow as a whole, unless
// the config says so: each call that a script makes is asked about.
func (c *Call) needsConsent() bool {
	local := c.request.session.local
	return c.Tool.Confirm || local != nil && local.Consent != nil && !c.Tool.ReadOnly && !c.isOwn()
}

// confirm asks the user before a tool runs that needs their consent.
func confirm(next Handler) Handler {
	return func(ctx context.Context, c *Call) (wire.Value, error) {
		if r := c.request; r.run != nil { // a script may outlast the credential that let it in
			if err := r.session.gateway.options.Auth.Revoked(ctx, r.user); err != nil {
				return nil, refusal{fmt.Errorf("%s did not run: %w", c.Tool.Name, err)}
			}
		}
		if !c.needsConsent() {
			return next(ctx, c)
		}
		if c.request.isRetry() {
			return nil, errUnknownState // a live one would have resumed its call
		}
		switch err := c.awaitConsent(ctx); {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
			return nil, refusal{fmt.Errorf("%s did not run: %w", c.Tool.Name, err)}
		}
		c.once = true
		return next(ctx, c)
	}
}

// awaitConsent is seekConsent for as long as the caller's key or sign-in holds.
func (c *Call) awaitConsent(ctx context.Context) error {
	verifier, user := c.request.session.gateway.options.Auth, c.request.user
	waiting, end := context.WithCancelCause(ctx)
	defer end(nil)
	defer verifier.Watch(user, end)()
	if err := c.seekConsent(waiting); err != nil {
		return cmp.Or(context.Cause(waiting), err)
	}
	return verifier.RevokedNow(ctx, user)
}

// seekConsent asks the user or, if their client cannot, the console. It returns why the call may not run.
func (c *Call) seekConsent(ctx context.Context) error {
	agreed, err := c.request.askUser(ctx, Pending{c.Tool, c.Tool.Mask(c.filled)})
	switch {
	case ctx.Err() == nil && c.request.goesToConsole(err):
		return c.awaitApproval(ctx, err)
	case err != nil:
		return nobodyToAsk(err)
	case !agreed:
		return errors.New("the user declined it")
	}
	return nil
}

func nobodyToAsk(why error) error {
	return fmt.Errorf("it needs the user's confirmation, and nobody could be asked: %w", why)
}

// emptyForm asks only for accept or decline.
var emptyForm = wire.Value(`{"type":"object","properties":{}}`)

func (r *request) askUser(ctx context.Context, call Pending) (bool, error) {
	if local := r.session.local; local != nil && (local.Consent != nil || local.Confirm != nil) {
		if r.run != nil {
			return r.run.askLocally(ctx, call)
		}
		return local.ask(ctx, call)
	}
	params := wire.Object{}.Set("mode", wire.String("form")).Set("message", wire.String(call.Question())).Set("requestedSchema", emptyForm)
	answer, err := r.channel.Ask(ctx, upstream.Question{Method: wire.Elicit, Params: params.Encode()})
	return answer.Get("action").Is("accept"), err
}

func (o *LocalOptions) ask(ctx context.Context, call Pending) (bool, error) {
	if o.Consent != nil {
		return o.Consent(ctx, call)
	}
	return o.Confirm(ctx, call)
}

// showArguments gives each argument its own line, so that a long one cannot push another out of sight.
func showArguments(arguments wire.Value, most int) string {
	var lines []string
	for argument := range arguments.Members() {
		value := []rune(indented(argument.Value))
		line := string(argument.Key) + ": " + string(value[:min(len(value), most)])
		if cut := len(value) - most; cut > 0 {
			line += fmt.Sprintf("… (%d more characters are not shown)", cut)
		}
		lines = append(lines, prose.EscapeLines(line))
	}
	if lines == nil {
		return "It has no arguments."
	}
	return strings.Join(lines, "\n")
}

func indented(value wire.Value) string {
	if nestsBeyond(value, maxIndented) {
		return string(value.Compact())
	}
	var out bytes.Buffer
	_ = json.Indent(&out, value, "", "  ") // a Value is valid
	return out.String()
}

func nestsBeyond(value wire.Value, depth int) bool {
	inner := value.Items()
	for member := range value.Members() {
		inner = append(inner, member.Value)
	}
	return slices.ContainsFunc(inner, func(v wire.Value) bool { return depth == 0 || nestsBeyond(v, depth-1) })
}
