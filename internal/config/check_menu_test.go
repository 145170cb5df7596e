package config

import "testing"

func TestFaultsInProfilesVariantsAndResults(t *testing.T) {
	tools := func(rules string) string { return "servers: {a: {command: x, tools: {" + rules + "}}}" }
	for text, want := range map[string]string{
		"profiles: {a/b: {}}": "goes in a URL",
		"profiles: {..: {}}":  "goes in a URL",
		"servers: {notes: {command: x}}\nprofiles: {p: {servers: [ntoes]}}": `2:26: profiles.p.servers: there is no server "ntoes"; did you mean "notes"?`,
		"profiles: {p: {servers: gone}}":                                    `there is no server "gone"`,
		tools("t: {variants: {list items: {}}}"):                            "use letters, digits",
		tools("t: {variants: {v: {}}}, u: {variants: {v: {}}}"):             "already on line 1",
		tools("t: {result: {keep: [a], drop: [b]}}"):                        `both "keep" and "drop"`,
		tools("t: {result: {keep: []}}"):                                    "lists no field",
		tools("t: {result: {keep: [a..b]}}"):                                "is not a path",
		tools("t: {result: {drop: ['items[].body']}}"):                      "is not a path",
	} {
		_, err := Parse("m.yaml", []byte(text))
		mentions(t, err, want)
	}
}

func TestAProfileHasItsOwnVariables(t *testing.T) {
	t.Setenv("TENANT_TOKEN", "tenant-secret")
	c := parse(t, "m.yaml", `
servers: {a: {command: x, env: {API_KEY: server-secret}}}
profiles:
  good: {params: {p: {value: "${TENANT_TOKEN}"}}}
  bad: {tools: {t: {params: {p: {value: "${MAITRE_TEST_UNSET}"}}}}}`)
	good, err := c.Profile("good")
	must(t, err)
	equal(t, string(good.Params[0].Value), `"tenant-secret"`)
	_, err = c.Profile("bad")
	mentions(t, err, "MAITRE_TEST_UNSET is not set")
	equal(t, c.Secrets(), []string{"server-secret", "tenant-secret"})
	equal(t, c.Redact("server-secret, tenant-secret"), "[redacted], [redacted]")
}
