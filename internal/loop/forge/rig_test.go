package forge

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/internal/testkit/forgetest"
)

// rig is a clone, its bare remote, the server over that, and a client whose waits are only noted.
type rig struct {
	*Client
	t          *testing.T
	hub        *forgetest.Server
	work, bare string
	sleeping   sync.Mutex
	slept      []time.Duration
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, work: t.TempDir(), bare: t.TempDir()}
	r.git("init", "--bare", "-b", "main", r.bare)
	r.git("init", "-b", "main")
	r.git("commit", "--allow-empty", "-m", "Start")
	r.git("push", r.bare, "main")
	r.hub = forgetest.Start(t, r.bare)
	r.open()
	return r
}

func (r *rig) open(env ...string) {
	c, err := Open(r.bare, lookup(append(r.hub.Env(), env...)))
	r.ok(err)
	c.Sleep = func(_ context.Context, d time.Duration) error {
		r.sleeping.Lock()
		defer r.sleeping.Unlock()
		r.slept = append(r.slept, d.Round(time.Second))
		return nil
	}
	r.Client = c
}

func (r *rig) git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Ann", "-c", "user.email=ann@example.com"}, args...)...)
	cmd.Dir, cmd.Env = r.work, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (r *rig) remote(args ...string) string { return r.git(append([]string{"-C", r.bare}, args...)...) }

// push commits a file to a branch, which starts from main if it is new.
func (r *rig) push(branch, file, text string) string {
	if r.git("branch", "--list", branch) == "" {
		r.git("branch", branch, "main")
	}
	r.git("switch", branch)
	r.ok(os.WriteFile(filepath.Join(r.work, file), []byte(text), 0o644))
	r.git("add", ".")
	r.git("commit", "-m", "Write "+file)
	r.git("push", r.bare, branch)
	return r.git("rev-parse", "HEAD")
}

func (r *rig) propose(branch string) Pull {
	r.t.Helper()
	r.push(branch, "a", branch)
	pull, err := r.EnsurePull(r.t.Context(), NewPull{Head: branch, Base: "main", Title: "Title"})
	r.ok(err)
	return pull
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) fails(err error, want string) {
	r.t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), r.Token()) {
		r.t.Errorf("got %v, want an error with %q and no token", err, want)
	}
}

func (r *rig) equal(got, want any) {
	r.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Errorf("-want +got:\n%s", diff)
	}
}
