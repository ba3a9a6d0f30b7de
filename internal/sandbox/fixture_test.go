//go:build linux || darwin

package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

// asHelper makes the test binary act as a small client, server or owner of a Box.
const asHelper = "--as-helper"

func TestMain(m *testing.M) {
	proc.Init()
	if len(os.Args) > 2 && os.Args[1] == asHelper {
		if err := help(os.Args[2], os.Args[3:]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	m.Run()
}

func help(verb string, args []string) error {
	switch verb {
	case "listen":
		l, err := net.Listen(args[0], args[1])
		if err != nil {
			return err
		}
		defer l.Close()
		go greet(l)
		return help("dial", []string{args[0], l.Addr().String()})
	case "dial":
		conn, err := net.Dial(args[0], args[1])
		if err == nil {
			_, err = io.Copy(os.Stdout, conn)
		}
		return err
	}
	c, err := Plan(context.Background(), Options{Environ: os.Environ()})
	if err != nil {
		return err
	}
	box, err := c.Open(Area{Root: args[0], Env: []string{"KIND=" + c.Kind()}})
	if err != nil {
		return err
	}
	defer box.Close()
	_, err = box.Shell.Run(context.Background(), proc.Command{Script: args[1], Dir: args[0], Stdout: os.Stdout, Stderr: os.Stdout})
	return err
}

func greet(l net.Listener) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		_, _ = io.WriteString(conn, "greetings")
		conn.Close()
	}
}

func missing(t testing.TB, what any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(what)
	}
	t.Skip(what)
}

func skipIfShort(t testing.TB, why string) {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped with -short: " + why)
	}
}

func needProgram(t testing.TB, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		missing(t, err)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachLevel runs a test at every level of this system.
func eachLevel(t *testing.T, test func(*testing.T, *host)) {
	for _, l := range levels() {
		t.Run(l.kind, func(t *testing.T) {
			t.Parallel()
			test(t, newHost(t, l.kind))
		})
	}
}

// host is a made-up machine: a home, a state folder and a workspace, all under top.
type host struct {
	testing.TB
	kind, top string
	env       []string
	settings  config.Sandbox
	area      Area
	// adjust, if set, changes the Confiner before the Box opens.
	adjust func(*Confiner)
}

func newHost(t testing.TB, kind string) *host {
	top, err := os.MkdirTemp("/tmp", "sb") // short, for the sake of sockets
	must(t, err)
	t.Cleanup(func() { must(t, removeAll(top)) })
	self, err := os.Executable()
	must(t, err)
	h := &host{TB: t, kind: kind, top: resolve(top), settings: config.Sandbox{Off: kind == Off}}
	h.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + h.path("home"), "TOP=" + h.top, "HELPER=" + self + " " + asHelper, LevelVariable + "=" + kind,
		"LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.test", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.test",
	}
	h.area.Root = h.path("work")
	h.outside("mkdir home state work")
	return h
}

func (h *host) path(name string) string { return filepath.Join(h.top, name) }

func (h *host) write(name, content string) {
	must(h, os.MkdirAll(filepath.Dir(h.path(name)), 0o755))
	must(h, os.WriteFile(h.path(name), []byte(content), 0o644))
}

// outside runs a script unconfined, in top.
func (h *host) outside(script string) string {
	h.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = h.top, h.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		h.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (h *host) options() Options {
	return Options{Settings: h.settings, Environ: h.env, Toolchains: ecosystem.Toolchains(), Paths: config.Paths{State: h.path("state"), ConfigFile: h.path("home/.config/tenon/config.toml")}}
}

func (h *host) plan() *Confiner {
	h.Helper()
	c, err := Plan(h.Context(), h.options())
	if err != nil || c.Kind() != h.kind {
		missing(h, fmt.Sprintf("this host does not offer %s (%v)", h.kind, err))
	}
	if h.adjust != nil {
		h.adjust(c)
	}
	return c
}

// inside is an open Box.
type inside struct {
	*Box
	t testing.TB
}

func (h *host) open() inside {
	h.Helper()
	box, err := h.plan().Open(h.area)
	must(h, err)
	h.Cleanup(func() { must(h, box.Close()) })
	return inside{box, h.TB}
}

func (in inside) run(script string) (output string, code int) {
	in.t.Helper()
	var out bytes.Buffer
	exit, err := in.Shell.Run(in.t.Context(), proc.Command{Script: "set -e; " + script, Dir: in.area.Root, Timeout: 2 * time.Minute, Stdout: &out, Stderr: &out})
	must(in.t, err)
	return out.String(), exit.Code
}

// works requires a script to succeed, print want, and draw no explanation.
func (in inside) works(script, want string) string {
	in.t.Helper()
	output, code := in.run(script)
	if why := in.Explain(output, code); code != 0 || !strings.Contains(output, want) || why != "" {
		in.t.Errorf("%s\nexit %d, want 0 and %q in:\n%s%s", script, code, want, output, why)
	}
	return output
}

// denied requires a script to fail with no secret shown, and the explanation to name flag.
func (in inside) denied(script, flag string) {
	in.t.Helper()
	output, code := in.run(script)
	if why := in.Explain(output, code); code == 0 || strings.Contains(output, "dummy123") || !strings.Contains(why, flag) {
		in.t.Errorf("%s\nexit %d, want a denial that names %q:\n%s%s", script, code, flag, output, why)
	}
}

// serve starts a server outside that greets every client, and returns its address.
func (h *host) serve(network, address string) string {
	l, err := net.Listen(network, address)
	must(h, err)
	h.Cleanup(func() { l.Close() })
	go greet(l)
	return l.Addr().String()
}

func (h *host) serveHTTP(handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	h.Cleanup(server.Close)
	return server
}

func portOf(address string) (port int) {
	_, _ = fmt.Sscan(address[strings.LastIndexByte(address, ':')+1:], &port)
	return port
}
