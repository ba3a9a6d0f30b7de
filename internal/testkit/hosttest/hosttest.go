//go:build unix

// Package hosttest sets up a host, a repository and a scripted model, for tests that drive runs and loops in their own
// process. There the race detector sees the goroutines of both sides.
//
// The project is in shell, so that a proof takes milliseconds. A test binary that uses it calls proc.Init first in TestMain.
package hosttest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/testkit/modeltest"
)

// Rig is an open host, whose folder is a repository with one commit on main.
type Rig struct {
	*host.Host
	Model *modeltest.Server
	t     testing.TB
}

// New serves the author's script, with a reviewer that approves. The flags are settings, by key.
func New(t testing.TB, flags map[string]string, author modeltest.Script) *Rig {
	t.Helper()
	r := &Rig{t: t}
	home, err := filepath.EvalSymlinks(t.TempDir())
	r.Must(err)
	r.Model, err = modeltest.Start(func(req *modeltest.Request) modeltest.Turn {
		if req.Offers("verdict") {
			return modeltest.Use("verdict", "verdict", "approve", "summary", "Judged.")
		}
		return author(req)
	}, modeltest.Options{})
	r.Must(err)
	t.Cleanup(r.Model.Close)

	environ := append(r.Model.Env(modeltest.Anthropic), "PATH="+os.Getenv("PATH"), "HOME="+home, "TENON_HOME="+filepath.Join(home, "state"), "TENON_SANDBOX=off")
	r.Host = host.New(host.Invocation{Dir: filepath.Join(home, "project"), Flags: flags, Getenv: proc.Getenv(environ), Environ: environ, Tell: t.Logf})
	r.Must(os.Mkdir(r.Dir, 0o755))
	r.Must(os.WriteFile(filepath.Join(r.Dir, "base_test.sh"), []byte("true\n"), 0o644))
	for _, command := range []string{"init -q", "symbolic-ref HEAD refs/heads/main", "config user.name test", "config user.email test@example.com", "add .", "commit -qm Start"} {
		r.Git(strings.Fields(command)...)
	}
	r.Must(r.Open())
	t.Cleanup(r.Close)
	return r
}

// Must ends the test on an error.
func (r *Rig) Must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// Git runs git in the repository, and returns what it prints.
func (r *Rig) Git(args ...string) string {
	r.t.Helper()
	out, err := git.Runner{Dir: r.Dir}.Run(r.t.Context(), args...)
	r.Must(err)
	return out
}

// NewOptions returns those of new work in the repository.
func (r *Rig) NewOptions() run.Options {
	r.t.Helper()
	options, err := r.Options(host.Scope{Dir: r.Dir})
	r.Must(err)
	return options
}

// Task is one for the default blueprint.
func (r *Rig) Task(text string) run.Task {
	return run.Task{Text: text, Dir: r.Dir, Blueprint: blueprint.Builtin("default")}
}

// Add is the turn that writes a script of that name, with a test that fails without it.
func Add(name string) modeltest.Turn {
	const command = `mkdir -p %[1]s && echo 'echo %[1]s' > %[1]s/say.sh && echo 'test "$(sh say.sh)" = %[1]s' > %[1]s/say_test.sh`
	return modeltest.Use("bash", "command", fmt.Sprintf(command, name))
}

// Adds is an author that adds the script that its task names, as in "Add tax.", and then says that it is done.
func Adds(req *modeltest.Request) modeltest.Turn {
	if results := req.LastResults(); len(results) > 0 && !results[0].Failed {
		return modeltest.Say("Done.")
	}
	_, task, _ := strings.Cut(req.Text(), "<task>")
	_, rest, _ := strings.Cut(task, "Add ")
	name, _, _ := strings.Cut(rest, ".")
	return Add(name)
}
