//go:build release

package real

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/testenv"
	"github.com/maitre-mcp/maitre/internal/base/version"
)

// This tests the last commit, so it also finds a file that was never added.
func TestInstall(t *testing.T) {
	t.Parallel()
	c := newClone(t)
	installed := map[string]string{}
	t.Run("go install", func(t *testing.T) {
		output(t, c.goCommand(t, "install", "./cmd/maitre"))
		installed["source"] = filepath.Join(c.outside, testenv.Exe("maitre"))
	})
	t.Run("go run demo", c.checkDemo)
	t.Run("release", func(t *testing.T) {
		c.release(t)
		t.Run("archive", func(t *testing.T) { installed["archive"] = c.unpackArchive(t) })
		t.Run("deb", func(t *testing.T) { installed["deb"] = c.installDeb(t) })
	})
	if err := os.RemoveAll(c.dir); err != nil {
		t.Fatal(err)
	}
	for from, maitre := range installed {
		t.Run("commands from "+from, func(t *testing.T) { c.checkCommands(t, maitre) })
	}
	b := newBaseline(t, goLegacy, true)
	for _, from := range []string{"source", "deb"} {
		for _, f := range []front{overStdio, httpShared} {
			if maitre := installed[from]; maitre != "" {
				t.Run(f.name+" from "+from, func(t *testing.T) { b.compare(t, maitre, f, newWorkspace(t), nil) })
			}
		}
	}
}

// A clone is a copy of the repository with no remote, and the folder that it is installed into.
type clone struct {
	dir, outside string
	commit       string
	date         time.Time
}

func newClone(t *testing.T) clone {
	if _, err := os.Stat(filepath.Join(testenv.Root(), ".git")); err != nil {
		testenv.Unavailable(t, "there is no repository to clone: %v", err)
	}
	c := clone{dir: t.TempDir(), outside: t.TempDir()}
	git := func(args ...string) string {
		return strings.TrimSpace(output(t, exec.Command("git", append([]string{"-C", c.dir}, args...)...)))
	}
	git("clone", "--quiet", "--depth=1", "--origin=origin", "file://"+filepath.ToSlash(testenv.Root()), ".")
	git("remote", "remove", "origin")
	date, err := time.Parse(time.RFC3339, git("log", "-1", "--format=%cI"))
	if err != nil {
		t.Fatal(err)
	}
	c.commit, c.date = git("rev-parse", "HEAD"), date.UTC()
	return c
}

// goCommand has only Go on its PATH, and git for an install, which records the commit.
// With -trimpath it compiles the same packages as the release, so they are compiled once.
func (c clone) goCommand(t *testing.T, args ...string) *exec.Cmd {
	goEnv := func(name string) string { return strings.TrimSpace(output(t, exec.Command("go", "env", name))) }
	path := filepath.Join(goEnv("GOROOT"), "bin")
	cmd := exec.Command(filepath.Join(path, "go"), args...)
	if git, _ := exec.LookPath("git"); args[0] == "install" {
		path += string(os.PathListSeparator) + filepath.Dir(git)
	}
	cmd.Dir = c.dir
	cmd.Env = append(testenv.Env(t), "PATH="+path, "CGO_ENABLED=0", "GOFLAGS=-trimpath", "GOBIN="+c.outside)
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPROXY"} { // the private home would move them
		cmd.Env = append(cmd.Env, name+"="+goEnv(name))
	}
	return cmd
}

func (c clone) checkDemo(t *testing.T) {
	var stdout testenv.Buffer
	cmd := c.goCommand(t, "run", "./cmd/maitre", "demo", "--http", "127.0.0.1:0")
	cmd.Env, cmd.Stdout = append(cmd.Env, "CGO_ENABLED="), &stdout // Go turns cgo off when it finds no compiler
	demo := launchGroup(t, cmd)
	var link []string
	demo.Await(t, "print the console's URL", func() bool {
		link = regexp.MustCompile(`Console: (\S+)/(\?\S+)\n`).FindStringSubmatch(stdout.String())
		return link != nil
	})
	shows := func(path, want string) bool {
		response, err := http.Get(link[1] + path + link[2])
		if err != nil {
			return false
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode == http.StatusOK && strings.Contains(string(body), want)
	}
	for path, want := range map[string]string{"/": "/assets/console.js", "/assets/console.js": "Skip to the page", "/api/menu": "tasks-list_tasks"} {
		demo.Await(t, fmt.Sprintf("show %q at %s", want, path), func() bool { return shows(path, want) })
	}
}

// release builds this machine's target, and checks that every file has its checksum.
func (c clone) release(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the release script needs sh")
	}
	cmd := exec.Command("scripts/release.sh", runtime.GOOS+"_"+runtime.GOARCH)
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), "GORELEASER="+testenv.GoReleaser(t))
	output(t, cmd)
	files, _ := filepath.Glob(filepath.Join(c.dir, "dist", "maitre_[0-9]*"))
	want := ""
	for _, file := range files {
		want += fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(contents(t, file))), filepath.Base(file))
	}
	if got := contents(t, c.built(t, "checksums.txt")); got != want || len(files) == 0 {
		t.Errorf("the checksums are\n%swant\n%s", got, want)
	}
}

func (c clone) built(t *testing.T, pattern string) string {
	files, _ := filepath.Glob(filepath.Join(c.dir, "dist", pattern))
	if len(files) != 1 {
		t.Fatalf("want one %s in dist, got %v", pattern, files)
	}
	return files[0]
}

func (c clone) unpackArchive(t *testing.T) string {
	dir := c.folder(t, "archive")
	output(t, exec.Command("tar", "-xzf", c.built(t, "*.tar.gz"), "-C", dir))
	checkPapers(t, filepath.Join(dir, "maitre"), dir)
	return filepath.Join(dir, "maitre")
}

// installDeb installs into a root of its own, so the machine's packages are not touched.
func (c clone) installDeb(t *testing.T) string {
	if _, err := exec.LookPath("dpkg"); err != nil || runtime.GOOS != "linux" {
		t.Skip("installing the .deb needs Linux and dpkg")
	}
	root := c.folder(t, "root")
	c.folder(t, "root/var/lib/dpkg/updates")
	dpkg := func(args ...string) string {
		own := []string{"--root=" + root, "--log=" + filepath.Join(root, "log"), "--force-not-root", "--force-bad-path"}
		return output(t, exec.Command("dpkg", append(own, args...)...))
	}
	dpkg("--install", c.built(t, "*.deb"))
	if status := dpkg("--status", "maitre"); !strings.Contains(status, "Status: install ok installed") {
		t.Errorf("dpkg says:\n%s", status)
	}
	maitre := filepath.Join(root, "usr", "bin", "maitre")
	checkPapers(t, maitre, filepath.Join(root, "usr", "share", "doc", "maitre"))
	return maitre
}

func (c clone) folder(t *testing.T, name string) string {
	dir := filepath.Join(c.outside, name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	return dir
}

// checkPapers holds the notices to the binary's own list of modules.
func checkPapers(t *testing.T, maitre, dir string) {
	info, err := buildinfo.ReadFile(maitre)
	if err != nil || len(info.Deps) == 0 {
		t.Fatalf("%s lists no modules: %v", maitre, err)
	}
	wanted := []string{info.GoVersion + "\n\n---- LICENSE\n\nCopyright", "\npreact ", "\nmarked ", "OpenAI", "Fabrice Bellard"}
	for _, module := range info.Deps {
		wanted = append(wanted, "======== "+module.Path+" "+module.Version+"\n\n---- ")
	}
	notices := contents(t, filepath.Join(dir, "THIRD-PARTY-NOTICES.txt"))
	for _, want := range wanted {
		if !strings.Contains(notices, want) {
			t.Errorf("the notices lack %q", want)
		}
	}
	for _, page := range []string{"README.md", "docs/config.md"} {
		if !strings.HasPrefix(contents(t, filepath.Join(dir, page)), "# ") {
			t.Errorf("%s is not a page of the manual", page)
		}
	}
}

func (c clone) checkCommands(t *testing.T, maitre string) {
	run := func(args ...string) string {
		cmd := exec.Command(maitre, args...)
		cmd.Env, cmd.Dir = append(testenv.Env(t), "PATH="+t.TempDir()), t.TempDir()
		return output(t, cmd)
	}
	got := convert[version.Build](rawJSON(run("version", "--json")))
	want := version.Build{
		Version: got.Version, Commit: c.commit, Date: c.date.Format(time.RFC3339),
		Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
	if got != want || !regexp.MustCompile(`^v\d+\.\d+\.\d+[^+]*$`).MatchString(got.Version) {
		t.Errorf("the build is %+v, want %+v with a clean version", got, want)
	}
	config := writeConfig(t, "shared", []entry{{"go", object{"command": testenv.GoSDKServer(t)}}})
	for want, args := range map[string][]string{
		c.commit[:12] + " of ":           {"version"},
		"go-test_simple_text":            {"tools", "--config", config},
		"This is a simple text response": {"call", "--config", config, "go-test_simple_text"},
	} {
		if out := run(args...); !strings.Contains(out, want) {
			t.Errorf("maitre %s printed no %q:\n%s", args[0], want, out)
		}
	}
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}
