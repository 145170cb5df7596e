package upstream

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/tools/declared"
)

// Apply moves the pool to a new config. Only servers that are now reached in
// another way are restarted, and their open calls finish first.
func (p *Pool) Apply(cfg *config.Config) {
	p.mu.Lock()
	if p.ctx.Err() != nil {
		p.mu.Unlock()
		return
	}
	leaving := map[string]*Instance{}
	for _, in := range p.base {
		leaving[in.Name()] = in
	}
	p.cfg, p.base = cfg, nil
	var arriving []*Instance
	for _, server := range p.wanted(cfg) {
		old := leaving[server.Name]
		delete(leaving, server.Name)
		if old != nil {
			defer old.announceFiles(old.server().Declared, server.Declared)
		}
		if old != nil && old.maxMessageSize == cfg.MaxMessageSize && sameConnection(old.server(), server) {
			if old.settings.Swap(server).Lazy && !server.Lazy {
				arriving = append(arriving, old)
			}
			p.base = append(p.base, old)
			continue
		}
		in := p.newBase(server)
		if old != nil {
			p.replace(old, in)
		}
		p.base, arriving = append(p.base, in), append(arriving, in)
	}
	for _, old := range leaving {
		p.dismiss(old)
	}
	intro := p.intro
	p.mu.Unlock()
	for _, in := range arriving {
		if intro != nil {
			p.launch(in, *intro)
		}
	}
}

// announceFiles tells subscribers of the declared widgets and resources that were saved.
func (in *Instance) announceFiles(before, now *config.Declared) {
	for _, uri := range declared.ChangedURIs(before, now) {
		cmp.Or(in.successor.Load(), in).publishEvent(Topic{URI: uri}, wire.ResourceUpdated, wire.EmptyObject.With("uri", wire.String(uri)))
	}
}

func sameConnection(a, b *config.Server) bool {
	return a.Identity() == b.Identity() && a.Protocol == b.Protocol && a.Instances == b.Instances && fmt.Sprint(a.OAuth) == fmt.Sprint(b.OAuth) &&
		maps.Equal(a.ClaimHeaders, b.ClaimHeaders) && (a.Sampling == "") == (b.Sampling == "") &&
		(a.Roots == nil) == (b.Roots == nil) && slices.Equal(a.Roots, b.Roots) && fmt.Sprint(a.Unusable) == fmt.Sprint(b.Unusable)
}

// replace hands over what clients have asked the old instance to report. If
// that is idle, it exits before the new one starts: they may want the same port or lock.
func (p *Pool) replace(old, in *Instance) {
	old.mu.Lock()
	for topic, watchers := range old.watchers {
		in.watchers[topic] = maps.Clone(watchers)
	}
	in.logLevel = old.logLevel
	old.successor.Store(in)
	old.mu.Unlock()

	if gone := p.dismiss(old); old.active.Load() == 0 {
		in.after = gone
	}
}

// Renew moves a private instance on to its server's new config, base, if its
// client has subscriptions that must go on. Otherwise it releases it and returns nil.
func (p *Pool) Renew(old, base *Instance) *Instance {
	p.mu.Lock()
	if _, held := p.copies[old]; !held || p.ctx.Err() != nil || !old.renewsAs(base) {
		p.mu.Unlock()
		p.Release(old)
		return nil
	}
	in := p.newInstance(base.settings)
	in.changed, in.owner, in.user, in.claimed = old.changed, old.owner, old.user, old.claimed
	delete(p.copies, old)
	p.copies[in] = struct{}{}
	p.replace(old, in)
	p.mu.Unlock()
	intro := old.introduction()
	in.introduce(intro.client, intro.peer)
	in.Start()
	return in
}
