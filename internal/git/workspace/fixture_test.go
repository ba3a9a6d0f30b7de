package workspace

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tenon/tenon/internal/git"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(victimDirVar); dir != "" {
		snapshotUntilKilled(dir, os.Getenv(victimStateVar))
	}
	flag.Parse()
	checks := "30"
	if testing.Short() {
		checks = "3"
	}
	// These are defaults only: the command line is parsed again, and overrides them.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": checks, "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	flag.Parse()
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "GIT_") || name == "XDG_CONFIG_HOME" {
			os.Unsetenv(name)
		}
	}
	os.Setenv("HOME", home)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	status := m.Run()
	removeBigTree()
	os.RemoveAll(home)
	os.Exit(status)
}

// failer is what the fixture needs of testing.T, testing.B and rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

// fixture is a project folder and a state folder.
type fixture struct {
	t       failer
	dir     string
	state   string
	polling bool
}

type files map[string]string

func tempDir(t failer) string {
	dir, err := os.MkdirTemp("", "workspace")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	dir, err = filepath.EvalSymlinks(dir)
	check(t, err)
	return dir
}

func newFolder(t failer, content files) *fixture {
	f := &fixture{t: t, dir: tempDir(t), state: tempDir(t)}
	f.write(content)
	return f
}

func newRepo(t failer, content files) *fixture {
	f := newFolder(t, content)
	f.git("init", "-q", "--template=")
	return f
}

// bothWays runs test on a repository that is watched and on one that is polled.
func bothWays(t *testing.T, content files, test func(*testing.T, *fixture)) {
	for name, polling := range map[string]bool{"watched": false, "polled": true} {
		t.Run(name, func(t *testing.T) {
			f := newRepo(t, content)
			f.polling = polling
			test(t, f)
		})
	}
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T any](t failer, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

// in returns the same fixture seen from another folder.
func (f *fixture) in(name string) *fixture {
	sub := *f
	sub.dir = f.path(name)
	return &sub
}

func (f *fixture) write(content files) {
	f.t.Helper()
	for name, text := range content {
		check(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
		check(f.t, os.WriteFile(f.path(name), []byte(text), 0o644))
	}
}

func (f *fixture) remove(name string)     { check(f.t, os.RemoveAll(f.path(name))) }
func (f *fixture) rename(from, to string) { check(f.t, os.Rename(f.path(from), f.path(to))) }

func (f *fixture) git(args ...string) string {
	f.t.Helper()
	return runGit(f.t, f.dir, "", args...)
}

func runGit(t failer, dir, stdin string, args ...string) string {
	t.Helper()
	options := []string{"-c", "user.name=T", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always", "-c", "gc.auto=0"}
	cmd := exec.Command("git", append(options, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %q: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

func (f *fixture) commit() {
	f.git("add", "-A")
	f.git("commit", "-qm", "commit")
}

func (f *fixture) open() *Workspace {
	f.t.Helper()
	w, err := Open(f.t.Context(), f.dir, f.state)
	check(f.t, err)
	w.scanner.polling = f.polling
	f.t.Cleanup(func() { check(f.t, w.Close()) })
	return w
}

func (f *fixture) snapshot(w *Workspace) string {
	f.t.Helper()
	tree, err := w.Snapshot(f.t.Context())
	check(f.t, err)
	return tree
}

func (f *fixture) storeGit(w *Workspace, args ...string) string {
	f.t.Helper()
	return runGit(f.t, w.recorder.store.dir, "", args...)
}

// wantInSnapshot takes a snapshot and checks the paths that git finds in it.
func (f *fixture) wantInSnapshot(w *Workspace, want ...string) string {
	f.t.Helper()
	tree := f.snapshot(w)
	equal(f.t, "snapshot", git.SplitNul(f.storeGit(w, "ls-tree", "-r", "-z", "--name-only", tree)), want)
	return tree
}

func (f *fixture) content(w *Workspace, tree, path string) string {
	f.t.Helper()
	return f.storeGit(w, "cat-file", "blob", tree+":"+path)
}

func (f *fixture) wantFiles(w *Workspace, want ...string) {
	f.t.Helper()
	got, err := w.Files(f.t.Context())
	check(f.t, err)
	equal(f.t, "Files", got, want)
}

func (f *fixture) wantTouched(w *Workspace, want bool, after string) {
	f.t.Helper()
	equal(f.t, "Touched after "+after, w.Touched(), want)
}

// wantSound has git check every object in the store, and that tree is complete.
func (f *fixture) wantSound(w *Workspace, tree string) {
	f.t.Helper()
	f.storeGit(w, "fsck", "--full", "--no-dangling", tree)
}

func numbered(n int) files {
	content := files{}
	for i := range n {
		content[fmt.Sprintf("d%d/f%d.txt", i%10, i)] = strings.Repeat(fmt.Sprintln("line of", i), 1+i%150)
	}
	return content
}

// wrapGit puts a script on PATH that runs the shell command before and then the real git.
func wrapGit(t *testing.T, before string) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	program, err := exec.LookPath("git")
	check(t, err)
	bin := t.TempDir()
	check(t, os.WriteFile(filepath.Join(bin, "git"), fmt.Appendf(nil, "#!/bin/sh\n%s\nexec %q \"$@\"\n", before, program), 0o755))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}
