//go:build unix

package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// newRepo returns a Runner for a repository with one commit, on a machine whose user has an empty home.
func newRepo(t *testing.T) Runner {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(os.Getenv("HOME"), ".gitconfig"))
	g := Runner{Dir: t.TempDir(), Settings: []string{"user.name=Ada", "user.email=ada@example.test"}}
	write(t, filepath.Join(g.Dir, "a"), "one\n")
	run(t, g, "init", "--quiet")
	run(t, g, "add", "a")
	run(t, g, "commit", "--quiet", "-m", "start")
	return g
}

// asUser turns on every option that a caller may use for any command.
func asUser(g Runner) Runner {
	g.UserConfig = true
	g.Credentials = true
	g.LazyFetch = true
	return g
}

func run(t *testing.T, g Runner, args ...string) string {
	t.Helper()
	out, err := g.Run(t.Context(), args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o755)); err != nil {
		t.Fatal(err)
	}
}

// tripwire writes a program at file, and returns a function that reports whether it has run.
func tripwire(t *testing.T, file string) (hasRun func() bool) {
	t.Helper()
	write(t, file, "#!/bin/sh\ntouch \"$0.ran\"\n")
	return func() bool {
		_, err := os.Stat(file + ".ran")
		return err == nil
	}
}

// script has git run a shell script as its child.
func script(g Runner, text string) Runner { return g.WithSettings("alias.script=!" + text) }

func TestNoHookOrMonitorRuns(t *testing.T) {
	g := asUser(newRepo(t))
	programs := t.TempDir()
	hookRan := tripwire(t, filepath.Join(programs, "post-commit"))
	monitorRan := tripwire(t, filepath.Join(programs, "monitor"))
	run(t, g, "config", "core.hooksPath", programs)
	run(t, g, "config", "core.fsmonitor", filepath.Join(programs, "monitor"))

	run(t, g, "commit", "--all", "--allow-empty", "-m", "next")
	if hookRan() || monitorRan() {
		t.Fatalf("the hook ran: %v; the monitor ran: %v", hookRan(), monitorRan())
	}
	g.RealHooksPath = true
	if got := run(t, g, "config", "core.hooksPath"); got != programs {
		t.Errorf("with RealHooksPath, the hooks are in %q", got)
	}

	plain := exec.Command("git", "-c", "user.name=Ada", "-c", "user.email=ada@example.test", "commit", "--all", "--allow-empty", "-m", "plain")
	plain.Dir = g.Dir
	plain.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := plain.CombinedOutput(); err != nil || !hookRan() || !monitorRan() {
		t.Errorf("plain git does not run both either, so this test shows nothing: %v\n%s", err, out)
	}
}

func TestNobodyIsAskedForAPassword(t *testing.T) {
	g := asUser(newRepo(t))
	askpass := filepath.Join(t.TempDir(), "askpass")
	asked := tripwire(t, askpass)
	t.Setenv("GIT_ASKPASS", askpass)
	t.Setenv("SSH_ASKPASS", askpass)
	t.Setenv("GIT_TERMINAL_PROMPT", "1")
	// This command only looks for a password. It connects to nothing.
	_, err := g.WithInput("protocol=https\nhost=example.test\n\n").Run(t.Context(), "credential", "fill")
	if err == nil || !strings.Contains(err.Error(), "terminal prompts disabled") || asked() {
		t.Errorf("got %v, and the askpass program ran: %v", err, asked())
	}
}

func TestGitLeadsAProcessGroupOfItsOwn(t *testing.T) {
	run(t, script(newRepo(t), "kill -0 -$PPID"), "script")
}

func TestInheritedVariablesDoNotLeadToAnotherRepository(t *testing.T) {
	g := newRepo(t)
	other := newRepo(t)
	run(t, other, "mv", "a", "b")
	t.Setenv("GIT_DIR", filepath.Join(other.Dir, ".git"))
	t.Setenv("GIT_WORK_TREE", other.Dir)
	t.Setenv("GIT_INDEX_FILE", filepath.Join(other.Dir, ".git", "index"))
	for _, g := range []Runner{g, asUser(g)} {
		if got := run(t, g, "ls-files"); got != "a" {
			t.Errorf("%+v lists %q", g, got)
		}
	}
}

func TestEachOptionPassesOnlyItsOwnVariables(t *testing.T) {
	names := []string{"GIT_CONFIG_COUNT", "GIT_AUTHOR_NAME", "GIT_SSH_COMMAND", "GIT_EXTERNAL_DIFF", "GIT_NAMESPACE", "DISPLAY", "GPG_TTY"}
	for _, name := range names {
		t.Setenv(name, "0")
	}
	for _, c := range []struct {
		g    Runner
		want []string
	}{
		{Runner{}, nil},
		{Runner{UserAttributes: true, LazyFetch: true}, nil},
		{Runner{UserConfig: true}, []string{"GIT_CONFIG_COUNT"}},
		{Runner{Credentials: true}, []string{"GIT_AUTHOR_NAME", "GIT_SSH_COMMAND"}},
	} {
		env := c.g.environment()
		got := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(env, name+"=0") })
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v passes %v, want %v", c.g, got, c.want)
		}
	}
}

func TestTheUsersFilesAreReadOnlyOnRequest(t *testing.T) {
	g := newRepo(t)
	home := os.Getenv("HOME")
	write(t, filepath.Join(home, ".gitconfig"), "[tenon]\n\tword = mine\n")
	write(t, filepath.Join(home, ".config/git/attributes"), "a mine\n")
	write(t, filepath.Join(home, ".config/git/ignore"), "mine\n")
	for _, c := range []struct {
		config, attributes bool
		want               string
	}{
		{false, false, "||"},
		{false, true, "|a: mine: set|"},
		{true, false, "mine|a: mine: set|mine"},
	} {
		g.UserConfig = c.config
		g.UserAttributes = c.attributes
		var answers []string
		for _, question := range []string{"config tenon.word", "check-attr --all a", "check-ignore mine"} {
			answer, err := g.Optional(t.Context(), strings.Fields(question)...)
			if err != nil {
				t.Fatal(err)
			}
			answers = append(answers, answer)
		}
		if got := strings.Join(answers, "|"); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAFailureKeepsGitsWordsItsCodeAndItsOutput(t *testing.T) {
	g := script(newRepo(t), "echo half; echo why >&2; exit 3")
	out, err := g.Output(t.Context(), "script")
	if out != "half\n" || ExitCode(err) != 3 || err.Error() != "git script: why (exit status 3)" {
		t.Errorf("got %q, %v", out, err)
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := g.Run(t.Context(), "version"); !errors.Is(err, ErrNotInstalled) {
		t.Errorf("without git: %v", err)
	}
}

// cancelOnWrite ends a context as soon as git has printed something.
type cancelOnWrite context.CancelFunc

func (cancel cancelOnWrite) Write(data []byte) (int, error) {
	cancel()
	return len(data), nil
}

func TestAnEndedContextEndsGitsChildren(t *testing.T) {
	g := script(newRepo(t), "sleep 60 & echo started; wait")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	began := time.Now()
	// Stream returns only when the last process has closed the pipe.
	err := g.Stream(ctx, cancelOnWrite(cancel), "script")
	if !errors.Is(err, context.Canceled) || time.Since(began) > 50*time.Second {
		t.Errorf("got %v after %s", err, time.Since(began))
	}
}

type slowWriter struct{ size int }

func (w *slowWriter) Write(data []byte) (int, error) {
	if w.size == 0 {
		time.Sleep(2 * pipeTimeout)
	}
	w.size += len(data)
	return len(data), nil
}

func TestASlowReaderOfAStreamLosesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it sleeps")
	}
	g := newRepo(t)
	const size = 60 << 10 // more than one read takes, and less than a pipe holds, so that git exits at once
	blob := run(t, g.WithInput(strings.Repeat("x", size)), "hash-object", "-w", "--stdin")
	var w slowWriter
	if err := g.Stream(t.Context(), &w, "cat-file", "blob", blob); err != nil || w.size != size {
		t.Errorf("got %d bytes, %v", w.size, err)
	}
}

func TestChangesKeepsOddNames(t *testing.T) {
	g := newRepo(t)
	run(t, g, "mv", "a", "b\n")
	changes, err := g.Changes(t.Context(), "HEAD", run(t, g, "write-tree"))
	var got []string
	for _, c := range changes {
		got = append(got, c.Status+" "+c.NewMode+" "+c.Path)
	}
	if want := []string{"D 000000 a", "A 100755 b\n"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}
