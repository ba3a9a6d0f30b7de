package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestCommandsReachOnlyTheirOwnAndAllowedPorts(t *testing.T) {
	need(t, "curl", "python3")
	const ownServer = `python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); socket.create_connection(s.getsockname(), 20); print("own", "reached")'`
	eachConfinement(t, func(t *testing.T, c confinement) {
		var visits atomic.Int32
		closed := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
		defer closed.Close()
		allowed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "allowed-answered") }))
		defer allowed.Close()
		r := c.newRepo(t, map[string]string{"a": "a\n"})
		for _, flags := range [][]string{nil, {"--network", "off"}} {
			server := r.model(bash("curl -sS "+closed.URL), bash("curl -sS "+allowed.URL), bash(ownServer), mt.Use("give_up", "reason", "tried"))

			r.tenon(1, append([]string{"run", "Try.", "--allow-port", portOf(allowed.Listener.Addr())}, flags...)...)

			contains(t, resultIn(server, 1), "--allow-port "+portOf(closed.Listener.Addr()))
			contains(t, resultIn(server, 2), "allowed-answered")
			contains(t, resultIn(server, 3), "own reached")
			equal(t, "sandbox", r.receipt().Sandbox, c.level)
			lacks(t, fmt.Sprint(r.receipt().SandboxGaps), "ports are open")
		}
		equal(t, "visits to the closed port", visits.Load(), 0)
	})
}

func TestACodingCLIWorksWithTheNetworkClosedBySeccomp(t *testing.T) {
	t.Parallel()
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		closed := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the closed port was reached") }))
		defer closed.Close()
		d := newDriven(t, cli, cli.Shell("curl -sS "+closed.URL+" 2>&1; "+fixByShell), mt.Say("Done."))
		confinement{level: "landlock"}.apply(d.rig)

		d.run(0, "--network", "off").says("proven")

		contains(t, resultIn(served{d.server}, 1), "curl: (7)")
	})
}

func TestALimitThatCannotBeEnforcedIsRefusedBeforeAnyCall(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, map[string]string{"customers/list": "made-up-name\n"})
		server := r.model(repeat(2, mt.Use("give_up", "reason", "started"))...)

		r.tenon(2, "run", "Try.", "--sandbox", "off", "--network", "packages").says("--network packages cannot be enforced", "--network on")
		r.tenon(2, "run", "Try.", "--sandbox", "off", "--hide", "customers").says("customers cannot be enforced", "Turn the sandbox on")
		if c.level == "landlock" {
			r.tenon(2, "run", "Try.", "--hide", "customers").says("customers", "Landlock", "--worktree")
		}
		equal(t, "requests", len(server.Requests()), 0)

		r.tenon(1, "run", "Try.", "--sandbox", "off")
		r.tenon(1, "run", "Try.", "--hide", r.outside("private/list", "made-up-name\n"))
	})
}

func TestDoctorNamesTheSandboxAndWhatItRefuses(t *testing.T) {
	t.Parallel()
	r := confinement{level: "landlock"}.newRepo(t, map[string]string{"customers/list": "made-up-name\n"})
	r.model()
	r.tenon(0, "doctor").says("only package registries; enforced by landlock (TENON_SANDBOX_LEVEL is landlock)", "not enforced: A program that is written to evade")
	r.write("sub/a", "a\n")
	r.env = append(r.env, "TENON_HIDE="+filepath.Join(r.dir, "customers"))
	r.tenon(1, "doctor", "-C", "sub").says("customers cannot be enforced")
	r.env = append(r.env, "TENON_WORKTREE=true")
	r.tenon(0, "doctor")
	r.env = append(r.env, "TENON_SANDBOX=off")
	r.tenon(1, "doctor").says("cannot be enforced with the sandbox off")
}
