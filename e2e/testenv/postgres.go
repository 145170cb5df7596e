package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// PostgresPassword is that of the user in a Postgres's URL.
const PostgresPassword = "correct-horse-9"

// A Postgres is a real PostgreSQL on loopback, with no data. It is stopped when its test ends.
type Postgres struct {
	URL string

	bin, dir string
	port     int
	server   *Server
}

// StartPostgres makes a cluster and starts it.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	p := &Postgres{bin: filepath.Dir(Tool(t, "postgres")), dir: OpenTempDir(t), port: FreePort(t)}
	p.URL = fmt.Sprintf("postgres://maitre:%s@127.0.0.1:%d/postgres?sslmode=disable", PostgresPassword, p.port)
	if err := os.WriteFile(filepath.Join(p.dir, "password"), []byte(PostgresPassword), 0o644); err != nil {
		t.Fatal(err)
	}
	initdb := p.command("initdb", "--pgdata=data", "--username=maitre", "--pwfile=password", "--auth=scram-sha-256",
		"--encoding=UTF8", "--locale=C", "--no-sync")
	if out, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	p.Start(t)
	return p
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, Exe(program)), args...)
	cmd.Dir = p.dir
	leaveRoot(cmd)
	return cmd
}

// Start starts it again after Stop.
func (p *Postgres) Start(t testing.TB) {
	t.Helper()
	p.server = Launch(t, p.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(p.port), "-k", "",
		"-c", "fsync=off", "-c", "shared_buffers=16MB"))
	t.Cleanup(func() { p.Stop(t) })
	p.server.Await(t, "get ready", func() bool { return strings.Contains(p.server.Stderr(), "ready to accept connections") })
}

// Stop cuts off every client and waits for the end.
func (p *Postgres) Stop(t testing.TB) {
	t.Helper()
	_ = p.server.cmd.Process.Signal(syscall.SIGINT) // it fails if it has ended already
	_ = p.server.Stop(t)
}
