package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/history/calllog"
	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/mcp/transport"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

const (
	// recheckEvery is how long a stream may outlast its token or key.
	recheckEvery = 2 * time.Second
	// maxRefusedBody is how much of a refused request is read, to log what it asked for.
	maxRefusedBody = 64 << 10
	// loggedRefusals is how many of a user's, or of all strangers', refusals at the door are logged
	// in a minute. More could push the real calls out of the log.
	loggedRefusals = 120
)

// A sender is what an HTTP request says besides its message.
type sender struct {
	header http.Header
	user   *auth.Identity
}

// letIn says who is calling and which profile they get, or refuses the request.
func (g *Gateway) letIn(w http.ResponseWriter, r *http.Request, asked string) (endpoint, bool) {
	asked = cmp.Or(asked, g.options.Profile)
	user, err := g.options.Auth.Authenticate(r)
	if err != nil {
		denial := g.options.Auth.Challenge(w, r, err)
		if r.Header.Get("Authorization") != "" { // without one, it is how a client finds where to sign in
			g.recordRefusal(w, r, denial.User, asked, denial)
		}
		Refuse(w, denial.Status, nil, wire.Errorf(wire.CodeInvalidRequest, "%v", denial))
		return endpoint{}, false
	}
	cfg := g.cfg.Load()
	profile, err := ProfileFor(cfg, asked, user)
	if err != nil {
		Refuse(w, http.StatusForbidden, g.recordRefusal(w, r, user, asked, err), wire.Errorf(wire.CodeInvalidRequest, "%v", err))
		return endpoint{}, false
	}
	// The error would list the other profiles, which are not this client's business.
	if _, err := cfg.Profile(profile); err != nil || g.options.Profile != "" && profile != g.options.Profile {
		Refuse(w, http.StatusNotFound, nil, wire.Errorf(wire.CodeInvalidRequest, "no profile %q is served here; check the URL", profile))
		return endpoint{}, false
	}
	return endpoint{g, profile, user}, true
}

// ProfileFor applies the profiles' allow. Once there is one, the whole menu is served to nobody.
func ProfileFor(cfg *config.Config, asked string, user *auth.Identity) (string, error) {
	if !slices.ContainsFunc(cfg.Profiles, func(p *config.Profile) bool { return p.Allow != nil }) {
		return asked, nil
	}
	for _, p := range cfg.Profiles {
		switch allowed := user.Matches(p.Allow); {
		case allowed && (asked == "" || asked == p.Name):
			return p.Name, nil
		case asked == p.Name:
			return "", fmt.Errorf(`you may not use the profile %q; ask whoever runs this maitre to add you to its "allow"`, asked)
		}
	}
	if asked == "" {
		return "", errNoProfile
	}
	return asked, nil
}

var errNoProfile = errors.New(`you may use none of the profiles here; ask whoever runs this maitre to add you to one's "allow"`)

// recordRefusal logs a request that was turned away at the door, and returns its id if it has read one.
func (g *Gateway) recordRefusal(w http.ResponseWriter, r *http.Request, user *auth.Identity, profile string, why error) (id wire.Value) {
	cfg := g.cfg.Load()
	e := calllog.Entry{Config: cfg, Time: time.Now(), User: user, Err: why, Refused: true, Name: wire.String("(connect)")}
	if _, err := cfg.Profile(profile); err == nil {
		e.Profile = profile
	}
	if user != nil && r.Method == http.MethodPost { // a stranger's body is never read
		if body, err := transport.ReadBody(w, r, maxRefusedBody); err == nil {
			m, _ := wire.Parse(body) // what it could read of a bad one will do
			id, e.ClientInfo = m.ID, m.Params.Get("_meta", wire.MetaClientInfo)
			switch m.Method {
			case wire.ToolsCall:
				e.Name = m.Params.Get("name")
			case wire.Initialize:
				e.ClientInfo = m.Params.Get("clientInfo")
			}
		}
	}
	share := allowance{calls: loggedRefusals, per: time.Minute, user: user.UserID()}
	if _, wait := g.allowances.spend(e.Time, share); wait == 0 && g.options.Calls != nil && cfg.Log.Enabled {
		g.options.Calls.Add(e)
	}
	return id
}

// holdWhileAdmitted waits for either signal, or until the session's caller would no longer be let in.
func (s *session) holdWhileAdmitted(first, second <-chan struct{}) {
	g := s.gateway
	var tick <-chan time.Time
	if s.user.Load() != nil {
		ticker := time.NewTicker(recheckEvery)
		defer ticker.Stop()
		tick = ticker.C
	}
	for {
		current := g.snapshot(s.profile)
		if !s.isAdmitted(current.cfg) {
			return
		}
		select {
		case <-first:
			return
		case <-second:
			return
		case <-tick:
		case <-current.replaced:
		}
	}
}

func (s *session) isAdmitted(cfg *config.Config) bool {
	if s.id == "" && !s.stateless {
		return true // it did not come over HTTP
	}
	ctx, cancel := context.WithTimeout(s.ctx, recheckEvery)
	defer cancel()
	user := s.user.Load()
	profile, err := ProfileFor(cfg, s.profile, user)
	return err == nil && profile == s.profile && s.gateway.options.Auth.StillValid(ctx, user)
}

// endWhenRevoked ends a session of the table, and its calls, with the latest key that it was used with.
func (s *session) endWhenRevoked() {
	s.onClose(s.gateway.options.Auth.WatchLatest(s.user.Load, func(cause error) {
		s.mu.Lock()
		for _, r := range s.requests {
			r.cancel(cause)
		}
		s.mu.Unlock()
		s.end()
	}))
}

// revokedReply says why a request was ended with its key. It is nil for one that the client cancelled.
func (r *request) revokedReply() *wire.Message {
	if denial, ok := errors.AsType[*auth.Denial](context.Cause(r.ctx)); ok {
		return wire.Failure(r.message.ID, wire.Errorf(wire.CodeInvalidRequest, "%v", denial))
	}
	return nil
}

// isTrusted reports whether the request may fill hidden parameters. One who has signed
// in is a user and not the application, so only their claims can be believed.
func (r *request) isTrusted() bool {
	if r.user == nil {
		return true
	}
	settings := r.session.gateway.cfg.Load().Auth
	return settings != nil && settings.TrustClientParams
}

func (r *request) trustedMeta() wire.Value {
	if r.isTrusted() {
		return r.meta
	}
	return nil
}

// sources are what may fill the request's hidden parameters.
func (r *request) sources() menu.Sources {
	from := menu.Sources{Meta: r.trustedMeta(), Untrusted: !r.isTrusted()}
	if r.user != nil {
		from.Claim = r.user.Claim
	}
	if r.header != nil && !from.Untrusted {
		from.Header = r.header.Get
	}
	return from
}

// keepPrivate stops a cache between maitre and its clients from showing one user's list or read to another.
func (r *request) keepPrivate(result wire.Value) wire.Value {
	if r.user == nil || r.message.Method == wire.ToolsCall || !result.Get("cacheScope").Is("public") {
		return result
	}
	return result.With("cacheScope", wire.String("private"))
}
