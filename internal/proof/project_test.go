package proof

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/git/scratch"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/sandbox/proc"
	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

func TestMain(m *testing.M) {
	proc.Init()
	os.Exit(m.Run())
}

// files maps paths to contents.
type files map[string]string

// deleted, as a file's content, deletes it.
const deleted = "\x00"

// project is a real folder whose checks are really run.
type project struct {
	t          testing.TB
	dir, state string
	// outside is a folder that checks may write, for state that outlasts a run. They find it in $OUTSIDE.
	outside  string
	ws       *workspace.Workspace
	base     string
	settings config.Settings
	mask     func(string) string
	// level is the first kind of sandbox to try, and start is set once a run has begun.
	level string
	start func() scratch.Start

	mu    sync.Mutex
	steps []string
}

func newProject(t testing.TB, program string, content files) *project {
	t.Helper()
	if testing.Short() {
		t.Skipf("it runs %s", program)
	}
	if _, err := exec.LookPath(program); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatalf("%s is not installed", program)
		}
		t.Skipf("%s is not installed", program)
	}
	p := &project{t: t, dir: t.TempDir(), state: t.TempDir(), outside: t.TempDir()}
	p.settings = config.Settings{CheckTimeout: 5 * time.Minute, Sandbox: config.Sandbox{Network: "off", AllowWrite: []string{p.outside}}}
	p.must(exec.Command("git", "init", "-q", p.dir).Run())
	var err error
	p.ws, err = workspace.Open(t.Context(), p.dir, p.state)
	p.must(err)
	t.Cleanup(func() { _ = p.ws.Close() })
	p.base = p.write(content)
	return p
}

func (p *project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// write edits the folder and returns its tree.
func (p *project) write(content files) string {
	p.t.Helper()
	for name, text := range content {
		name = filepath.Join(p.dir, name)
		if text == deleted {
			p.must(os.Remove(name))
			continue
		}
		p.must(os.MkdirAll(filepath.Dir(name), 0o755))
		p.must(os.WriteFile(name, []byte(text), 0o644))
	}
	tree, err := p.ws.Snapshot(p.t.Context())
	p.must(err)
	return tree
}

// beginRun makes what changes from now on a run's doing, and the folder as it is the base.
func (p *project) beginRun() {
	p.t.Helper()
	const stampLag = 20 * time.Millisecond // files are stamped by a coarser clock
	p.base = p.write(nil)
	saved, unsaved, err := p.ws.SaveIgnored(p.t.Context())
	p.must(err)
	began := time.Now()
	time.Sleep(stampLag)
	p.start = func() scratch.Start {
		return scratch.Start{Tree: p.base, Ignored: saved, Unsaved: unsaved, During: began.Before}
	}
}

// sh runs a script in the user's folder.
func (p *project) sh(script string, env ...string) string {
	p.t.Helper()
	return pt.Sh(p.t, p.dir, script, env...)
}

// underEachSandbox runs a test with mounts and without.
func underEachSandbox(t *testing.T, test func(t *testing.T, level string)) {
	if testing.Short() {
		t.Skip("it runs commands in a sandbox")
	}
	for _, level := range []string{sandbox.Namespaces, sandbox.Landlock} {
		t.Run(level, func(t *testing.T) {
			if pt.Confiner(t, t.TempDir(), sandbox.LevelVariable+"="+level).Kind() != level {
				pt.Lacking(t, "a sandbox of the kind "+level)
			}
			test(t, level)
		})
	}
}

func (p *project) prover() *Prover {
	p.t.Helper()
	options := sandbox.Options{
		Toolchains: ecosystem.Toolchains(),
		Settings:   p.settings.Sandbox,
		Environ:    append(os.Environ(), "OUTSIDE="+p.outside, sandbox.LevelVariable+"="+p.level),
		Paths:      config.Paths{State: p.state, ConfigFile: filepath.Join(p.state, "config.toml")},
	}
	confiner, err := sandbox.Plan(p.t.Context(), options)
	if err != nil { // these tests are about judging, which needs no sandbox
		options.Settings.Off = true
		confiner, err = sandbox.Plan(p.t.Context(), options)
	}
	p.must(err)
	return New(Options{
		Workspace: p.ws, Start: p.start, Sandbox: confiner,
		Settings: p.settings, StateDir: p.state, Mask: p.mask,
		Progress: func(step string) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.steps = append(p.steps, step)
		},
	})
}

// verify makes the edits and proves them with a new Prover.
func (p *project) verify(edits files) *event.Proof {
	p.t.Helper()
	return p.prove(p.prover(), Request{Tree: p.write(edits)})
}

func (p *project) prove(prover *Prover, req Request) *event.Proof {
	p.t.Helper()
	p.steps, req.Base = nil, p.base
	proof, err := prover.Prove(p.t.Context(), req)
	p.must(err)
	return proof
}

// runs counts the runs of the last proof whose description ends so.
func (p *project) runs(what string) int {
	return len(filter(p.steps, func(step string) bool { return strings.HasPrefix(step, "Running") && strings.HasSuffix(step, what) }))
}

// expect compares the verdict and the findings, each given as "kind subject" where the subject is a part of its test or file.
func expect(t testing.TB, proof *event.Proof, verdict event.Verdict, want ...string) {
	t.Helper()
	var got []string
	for _, f := range proof.Findings {
		at := slices.IndexFunc(want, func(w string) bool {
			kind, subject, _ := strings.Cut(w, " ")
			return kind == string(f.Kind) && strings.Contains(f.Test+" "+f.File, subject)
		})
		if at >= 0 {
			got = append(got, want[at])
		} else {
			got = append(got, fmt.Sprint(f.Kind, " ", f.Test, " ", f.File))
		}
	}
	diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty())
	if proof.Verdict != verdict || diff != "" {
		t.Errorf("verdict %s, want %s; findings (-want +got):\n%s\nnotes: %q", proof.Verdict, verdict, diff, proof.Notes)
		for _, f := range proof.Findings {
			t.Logf("%s: %s\n%s", f.Kind, f.Message, f.Detail)
		}
	}
}

func expectProving(t testing.TB, proof *event.Proof, want ...string) {
	t.Helper()
	if !slices.EqualFunc(proof.Proving, want, strings.HasSuffix) {
		t.Errorf("proving = %q, want %q", proof.Proving, want)
	}
}
