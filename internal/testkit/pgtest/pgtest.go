//go:build unix

// Package pgtest runs a real PostgreSQL server for a test, on loopback.
package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// Server has one user, shop, with a password.
type Server struct {
	Port, password string
	t              testing.TB
	bin, dir       string
	as             *syscall.SysProcAttr
}

// Start skips the test if PostgreSQL is not installed, except in CI.
func Start(t testing.TB, password string) *Server {
	t.Helper()
	s := &Server{t: t, password: password, bin: findPrograms(t), Port: FreePort(t)}
	var err error
	if s.dir, err = os.MkdirTemp("", "pg"); err == nil {
		t.Cleanup(func() { os.RemoveAll(s.dir) })
		err = os.WriteFile(filepath.Join(s.dir, "password"), []byte(password), 0o644)
	}
	if nobody, missing := user.Lookup("nobody"); err == nil && missing == nil && os.Geteuid() == 0 { // PostgreSQL refuses root
		uid, _ := strconv.Atoi(nobody.Uid)
		s.as, err = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}}, os.Chown(s.dir, uid, uid)
	}
	if err != nil {
		t.Fatal(err)
	}
	s.run("initdb", "-U", "shop", "--pwfile", "password", "-A", "scram-sha-256", "--no-sync", "-E", "UTF8", "--locale", "C")
	s.run("pg_ctl", "-w", "-l", "log", "-o", "-h 127.0.0.1 -k '' -p "+s.Port, "start")
	t.Cleanup(func() { s.run("pg_ctl", "-m", "immediate", "stop") })
	return s
}

func findPrograms(t testing.TB) string {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	found, err := exec.LookPath("initdb")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal("PostgreSQL is not installed")
	} else if err != nil {
		t.Skip("PostgreSQL is not installed")
	}
	return filepath.Dir(found)
}

// FreePort is one that nothing on loopback listened on a moment ago.
func FreePort(t testing.TB) string {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer free.Close()
	return strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
}

func (s *Server) run(program string, args ...string) {
	cmd := exec.Command(filepath.Join(s.bin, program), append([]string{"-D", "data"}, args...)...)
	cmd.Dir = s.dir
	cmd.SysProcAttr = s.as
	if out, err := cmd.CombinedOutput(); err != nil {
		s.t.Errorf("%s: %v\n%s", program, err, out)
	}
}

// URL is that of a database.
func (s *Server) URL(database string) string {
	return fmt.Sprintf("postgres://shop:%s@127.0.0.1:%s/%s?sslmode=disable", s.password, s.Port, database)
}

// Crash ends the server with no checkpoint, and starts it again.
func (s *Server) Crash() { s.run("pg_ctl", "-w", "-l", "log", "-m", "immediate", "restart") }
