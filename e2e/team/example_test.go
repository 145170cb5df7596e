package team_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

func TestTheExampleServesAKeyAtEveryReplica(test *testing.T) {
	t := newTeam(test, nil)
	t.config = example("maitre.yaml")
	t.env = append(t.env, "PUBLIC_URL=http://localhost:8080", "REPLICA_PORT=0", "METRICS_PORT=0", "MAITRE_LOGIN_KEY="+strings.Repeat("k", 64))
	a, b := t.pair()
	url := t.balance(a, b) + "/mcp"
	bearer := func(name string) http.Header {
		return http.Header{"Authorization": {"Bearer " + strings.TrimSpace(t.run("keys", "create", name))}}
	}
	ann, bob := bearer("ann"), bearer("bob")
	session, stateless := t.dial(url, legacy, ann), t.dial(url, modern, ann)
	t.succeeds(session.Open())
	list := func() {
		for range 4 {
			for _, reply := range []rpc.Message{session.Request("tools/list", ""), stateless.Request("tools/list", "")} {
				if !t.succeeds(reply).Result.Contains("board-") {
					t.Errorf("got %s", reply.Raw)
				}
			}
		}
	}
	list()
	bob.Set("Mcp-Session-Id", session.SessionID())
	for _, r := range []*replica{a, b} {
		keyless, stranger := t.dial(r.URL, modern, nil).Start("tools/list", ""), t.dial(r.URL, legacy, bob).Start("tools/list", "")
		keyless.Wait()
		if stranger.Wait(); keyless.Status() != http.StatusUnauthorized || stranger.Status() != http.StatusNotFound {
			t.Errorf("at %s, no key got %d, and another user's session %d", r.name, keyless.Status(), stranger.Status())
		}
	}
	t.db.Stop(t)
	list()
}

// needs checks that a deployment sets each variable that the config cannot do without.
func (t *team) needs(deployment string, has func(variable string) bool) {
	for _, use := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(t.readExample("maitre.yaml")+"${MAITRE_LOGIN_KEY}", -1) {
		if use[1] != "MAITRE_EXECUTABLE" && !has(use[1]) {
			t.Errorf("%s does not set %s", deployment, use[1])
		}
	}
}

func (t *team) exists(path string) {
	if _, err := os.Stat(path); err != nil {
		t.Error(err)
	}
}

func TestComposeFileIsValid(test *testing.T) {
	t := &team{T: test}
	cmd := exec.Command(testenv.Tool(t, "docker-compose"), "--file", example("compose.yaml"), "config", "--format", "json")
	cmd.Env, cmd.Stderr = append(testenv.Env(t), "POSTGRES_PASSWORD=p", "MAITRE_LOGIN_KEY=k"), t.Output()
	out, err := cmd.Output()
	t.must(err)
	services := rpc.JSON(out).Get("services")
	for _, name := range []string{"maitre-1", "maitre-2"} { // as nginx.conf names them
		t.needs(name, func(variable string) bool { return services.Get(name, "environment", variable) != "" })
		t.exists(filepath.Join(services.Get(name, "build", "context").Text(), services.Get(name, "build", "dockerfile").Text()))
		t.exists(services.Get(name, "volumes", "0", "source").Text())
	}
	t.exists(services.Get("nginx", "volumes", "0", "source").Text())
}

func TestKubernetesManifestsAreValid(test *testing.T) {
	t := &team{T: test}
	validate := func(path string) (string, error) {
		out, err := exec.Command(testenv.KubernetesValidate(t), "--strict", "--kubernetes-version", "1.34", path).CombinedOutput()
		return string(out), err
	}
	manifests := t.readExample("kubernetes.yaml")
	if out, err := validate(example("kubernetes.yaml")); err != nil || strings.Count(out, "INFO") != strings.Count(manifests, "\nkind:") {
		t.Errorf("%v\n%s", err, out)
	}
	if out, err := validate(testenv.WriteFile(t, "typo.yaml", strings.Replace(manifests, "readinessProbe", "readyProbe", 1))); err == nil {
		t.Errorf("a mistyped key passed:\n%s", out)
	}
	t.needs("kubernetes.yaml", func(variable string) bool { return strings.Contains(manifests, "name: "+variable) })
}

func TestDockerfileFitsTheSources(test *testing.T) {
	t := &team{T: test}
	file := t.readExample("Dockerfile")
	module, err := os.ReadFile(filepath.Join(testenv.Root(), "go.mod"))
	t.must(err)
	if version := regexp.MustCompile(`\ngo (\d+\.\d+)`).FindSubmatch(module)[1]; !strings.Contains(file, "FROM golang:"+string(version)+" ") {
		t.Errorf("it does not build with Go %s", version)
	}
	for _, copied := range regexp.MustCompile(`(?m)^COPY ([^-].*) \S+$`).FindAllStringSubmatch(file, -1) {
		for source := range strings.FieldsSeq(copied[1]) {
			t.exists(filepath.Join(testenv.Root(), source))
			if !strings.Contains(t.readExample("Dockerfile.dockerignore"), "!"+source+"\n") {
				t.Errorf("%s is left out of the build's context", source)
			}
		}
	}
	var args []string
	t.must(json.Unmarshal([]byte(regexp.MustCompile(`(?m)^CMD (.*)$`).FindStringSubmatch(file)[1]), &args))
	t.must(exec.Command(testenv.Maitre(t), append(args, "--help")...).Run()) // an unknown flag fails even so
}
