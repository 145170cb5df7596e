package config

// Raw returns the config without its curation: a profile's servers, each with
// its prefix, and all their tools listed as they wrote them.
func (c *Config) Raw(profile *Profile) *Config {
	raw := &Config{Path: c.Path, MaxNameLength: c.MaxNameLength, Schemas: SchemasOriginal, Pins: c.Pins, Mode: ModeList}
	for _, s := range c.Servers {
		if profile.Has(s.Name) {
			plain := *s
			plain.Include, plain.Exclude, plain.Params, plain.Tools = nil, nil, nil, nil
			raw.Servers = append(raw.Servers, &plain)
		}
	}
	return raw
}
