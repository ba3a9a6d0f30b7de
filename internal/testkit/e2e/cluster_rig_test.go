//go:build unix

package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/pgtest"
)

const storePassword = "password-of-the-store"

// fleet is a user's clone, its remote, real PostgreSQL and Temporal, and workers that each have a home and a clone of their own.
type fleet struct {
	*crew
	database        *pgtest.Server
	temporal        *exec.Cmd
	address, remote string
	metricsPort     string
	workers         []*process
}

func newFleet(t testing.TB, files map[string]string) *fleet {
	t.Helper()
	need(t, "temporal")
	f := &fleet{crew: newCrew(newRepo(t, files)), database: pgtest.Start(t, storePassword), address: "127.0.0.1:" + pgtest.FreePort(t)}
	f.remote = filepath.Join(f.home, "remote.git")
	f.git("clone", "-q", "--bare", ".", f.remote)
	f.git("-C", f.remote, "config", "core.logAllRefUpdates", "true")
	f.git("remote", "add", "origin", f.remote)
	f.env = append(f.env, "TENON_STORE="+f.database.URL("postgres"), "TENON_TEMPORAL="+f.address, "TENON_HEARTBEAT=6s")
	f.startTemporal()
	t.Cleanup(func() {
		f.killTemporal()
		for i, w := range f.workers {
			if t.Failed() {
				t.Logf("worker %d:\n%s", i, tailOf(w.all()))
			}
		}
	})
	return f
}

func (f *fleet) temporalCommand(args ...string) *exec.Cmd {
	cmd := exec.Command("temporal", args...)
	cmd.Env = []string{"HOME=" + f.home, "TEMPORAL_ADDRESS=" + f.address}
	return cmd
}

func (f *fleet) startTemporal() {
	_, port, _ := strings.Cut(f.address, ":")
	f.metricsPort = pgtest.FreePort(f)
	f.temporal = f.temporalCommand("server", "start-dev", "--headless", "--metrics-port", f.metricsPort, "--ip", "127.0.0.1", "--port", port, "--db-filename", filepath.Join(f.home, "temporal.db"))
	f.must(f.temporal.Start())
	f.eventually("Temporal is up", func() bool { return f.temporalCommand("workflow", "count").Run() == nil })
}

func (f *fleet) killTemporal() {
	_ = f.temporal.Process.Kill()
	_ = f.temporal.Wait()
}

// history is that of a workflow's newest run, with its payloads decoded.
func (f *fleet) history(id string) string {
	f.Helper()
	out, err := f.temporalCommand("workflow", "show", "--workflow-id", "shop/"+id, "--detailed").CombinedOutput()
	if err != nil {
		f.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func (f *fleet) addWorker(args ...string) *process {
	f.Helper()
	home := filepath.Join(f.home, fmt.Sprint("worker", len(f.workers)))
	f.write(home+"/.gitconfig", "[user]\nname = worker\nemail = worker@example.com\n")
	f.git("clone", "-q", "--no-local", f.remote, home+"/clone")
	w := f.command(append([]string{"worker"}, args...)...)
	w.Dir, w.Env = home+"/clone", append(slices.Clone(f.env), "HOME="+home, "TENON_HOME="+home+"/state")
	f.workers = append(f.workers, w.startFor(10*patience))
	f.eventually("the worker has joined", func() bool { return w.all() != "" })
	w.says("Working for the task queue")
	return w
}

// workerOf is the one on whose disk a lane's run is.
func (f *fleet) workerOf(run string) *process {
	f.Helper()
	var receipt event.Receipt
	f.decode(&receipt, "show", run)
	return f.workers[slices.IndexFunc(f.workers, func(w *process) bool { return strings.HasPrefix(receipt.Dir, filepath.Dir(w.Dir)+"/") })]
}

func (f *fleet) runOf(lane string) string {
	lanes := f.board().Lanes
	return lanes[slices.IndexFunc(lanes, func(l event.LaneReport) bool { return l.ID == lane })].Run
}

func (f *fleet) onRemote(args ...string) string {
	f.Helper()
	return f.git(append([]string{"-C", f.remote}, args...)...)
}
