//go:build linux || darwin

package sandbox

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

func TestNoSandboxIsAnErrorWithTheFix(t *testing.T) {
	h := newHost(t, "none")
	if _, err := Plan(t.Context(), h.options()); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "--sandbox off") {
		t.Errorf("got %v", err)
	}
	h.settings.Off = true
	if c, err := Plan(t.Context(), h.options()); err != nil || c.Kind() != Off {
		t.Errorf("got %v", err)
	}
	if _, err := Plan(t.Context(), newHost(t, "namespace").options()); err == nil || errors.Is(err, ErrUnavailable) {
		t.Errorf("a misspelt level gave %v", err)
	}
}

func TestEnvFileReachesCommandsButNotTheSandbox(t *testing.T) {
	h := newHost(t, levels()[0].kind)
	plain := h.plan().Fingerprint()
	h.settings.EnvFile = h.path("vars")
	h.write("vars", "DEBUG=true\nDB_PASSWORD=dummy123\n"+LevelVariable+"=none\nGOCACHE="+h.path("taken")+"\n")
	c := h.plan()
	if !slices.Contains(c.Secrets(), "dummy123") || slices.Contains(c.Secrets(), "true") {
		t.Errorf("secrets are %q", c.Secrets())
	}
	in := h.open()
	in.works(`echo $DB_PASSWORD`, "dummy123")
	in.denied(`mkdir -p $GOCACHE/x`, "--allow-write")
	same := h.plan().Fingerprint()
	h.write("vars", "DEBUG=false\n")
	if got := c.Fingerprint(); got != same || got == plain || got == h.plan().Fingerprint() {
		t.Error("the fingerprint does not follow the env file")
	}
	h.write("vars", "A=1\ndummy123 oops\n")
	if _, err := Plan(t.Context(), h.options()); err == nil || !strings.Contains(err.Error(), "line 2") || strings.Contains(err.Error(), "dummy123") {
		t.Errorf("got %v", err)
	}
}

func TestHidesAndMask(t *testing.T) {
	eachLevel(t, func(t *testing.T, h *host) {
		h.populate()
		in := h.open()
		for name, want := range map[string]bool{
			"work/.env": true, "home/.ssh/id": true, "home/.npmrc": true, "state/journal.db": true, "home/.config/tenon/config.toml": true,
			"work/.env.example": false, "work/tracked": false, "home/.aws/config": false, "state/runs/mine/output/spill": false, "state2": false,
		} {
			if why, hidden := in.Hides(h.path(name)); hidden != want || hidden && !strings.Contains(why, "--allow-read") {
				t.Errorf("%s: got %t, %q", name, hidden, why)
			}
		}
		if in.started.Load() != nil {
			t.Error("Hides started the sandbox")
		}
		if output, _ := in.run(`grep -r PASSWORD .; cat .env`); strings.Contains(in.Mask(output), "dummy123") {
			t.Errorf("the value shows in %q", in.Mask(output))
		}
		h.outside("mv work/sub work/moved")
		if _, hidden := in.Hides(h.path("work/moved/.env.local")); !hidden {
			t.Error("renaming its folder revealed a file")
		}
	})
}

func TestOrdinaryFailuresDrawNoExplanation(t *testing.T) {
	eachLevel(t, func(t *testing.T, h *host) {
		h.write("work/script.sh", "true")
		in := h.open()
		for _, script := range []string{
			`cat missing.txt`, `./script.sh`, `cat $HOME/.ssh/missing`, `cat $TOP/missing/file`, `/bin/ls /missing`, `false`,
			`$HELPER dial tcp 127.0.0.1:1`, `echo "want 200, got 403 Forbidden: permission denied"; false`,
			`curl -s http://telemetry.test/ > /dev/null; echo "FAIL: TestTotal"; false`,
		} {
			output, code := in.run(script)
			if why := in.Explain(output, code); code == 0 || why != "" {
				t.Errorf("%s: exit %d, %s%s", script, code, output, why)
			}
		}
	})
}

func TestWorktreeInsideTheStateFolder(t *testing.T) {
	eachLevel(t, func(t *testing.T, h *host) {
		h.populate()
		h.outside("git -C work worktree add -qb lane ../state/lanes/a")
		h.area.Root, h.area.Origin = h.path("state/lanes/a"), h.path("work")
		h.settings.AllowWrite = []string{h.path("home")}
		before, in := h.digest("work"), h.open()
		in.works(`echo a >> tracked; echo b > new; git add new; git checkout -- tracked; git status --short --branch`, "## lane\nA  new\n")
		in.works(`cd sub 2>/dev/null || cd .githooks; git rev-parse --show-toplevel; cat $TOP/work/tracked`, h.area.Root+"\nplain")
		in.denied(`git commit -m x`, "--allow-write")
		in.denied(`echo a > $TOP/work/tracked`, "")
		if output, _ := in.run(`cat $TOP/work/.env`); strings.Contains(output, "dummy123") || !strings.Contains(output+in.Explain(output, 1), "--env-file") {
			t.Errorf("the checkout's .env gives %q", output)
		}
		in.denied(`cat $TOP/state/journal.db`, "--allow-read")
		if h.kind != Landlock {
			in.denied(`echo gitdir: x > .git`, "")
			in.denied(`rm .git`, "")
			in.denied(`cat $HOME/.ssh/id`, "--allow-read")
			in.denied(`echo a > $HOME/.config/tenon/config.toml`, "")
		}
		if after := h.digest("work"); after != before {
			t.Errorf("the checkout changed from\n%s\nto\n%s", before, after)
		}
	})
}

func TestGitInNewAndUnusualRepositories(t *testing.T) {
	eachLevel(t, func(t *testing.T, h *host) {
		h.open().works(`git init -q; touch a; git add a; git commit -qm first; git log --oneline`, "first")
		h.outside(`git init -q fresh; git init -q super; cd super; git -c protocol.file.allow=always submodule add -q ../work lib
			git commit -qm super; git update-index --split-index; git pack-refs --all`)
		for _, root := range []string{"fresh", "super", "super/lib"} {
			h.area.Root = h.path(root)
			h.open().works(`touch b; git add b; git -C . -c color.ui=never status --short; rm b`, "A  b\n")
		}
		h.area.Root = h.path("super")
		h.open().works(`echo x > lib/a; git status --short; git -C lib diff --name-only`, " m lib\na\n")
		h.area.Root, h.settings.AllowWrite = h.path("work"), []string{h.path("work/.git")}
		h.open().works(`git commit -q --allow-empty -m allowed`, "")
		if log := h.outside("git -C work log --oneline"); !strings.Contains(log, "allowed") {
			t.Errorf("the allowed commit is not in %q", log)
		}
	})
}

func TestWithTheSandboxOffOnlyGitIsPrivate(t *testing.T) {
	h := newHost(t, Off)
	h.populate()
	before, in := h.digest("work/.git"), h.open()
	in.works(`touch "new file" $TOP/other/new; git add "new file"; git diff --cached --name-only; cat .env; echo $FROM_FILE`, "new file\nstaged\nDB_PASSWORD=dummy123\ntwo words")
	in.denied(`git commit -m x`, "--allow-write")
	if _, hidden := in.Hides(h.path("work/.env")); hidden || h.digest("work/.git") != before {
		t.Error("a file is hidden, or the repository changed")
	}
}

func TestBoxesAreApartAndLeaveNothing(t *testing.T) {
	eachLevel(t, func(t *testing.T, h *host) {
		first, second := h.open(), h.open()
		first.works(`cd $TMPDIR; echo dummy123 > mine; mkdir -p locked/in; chmod 555 locked`, "")
		second.denied(`echo a > `+first.TempDir+`/mine`, "")
		if h.kind != Landlock {
			second.denied(`cat `+first.TempDir+`/mine`, "")
		}
		must(t, first.Close())
		if _, err := first.Shell.Run(t.Context(), proc.Command{Script: "true"}); lookup.Exists(first.folder.path) || !errors.Is(err, proc.ErrClosed) {
			t.Errorf("the folder is left, or Run gave %v", err)
		}
	})
}

func TestKilledOwnerLeavesOnlyWhatIsSwept(t *testing.T) {
	eachLevel(t, func(t *testing.T, h *host) {
		live := h.open()
		h.outside("mkfifo work/pipe")
		self, _ := os.Executable()
		owner := exec.Command(self, asHelper, "own", h.area.Root, `echo $TMPDIR; sleep 600 > pipe`)
		owner.Env = h.env
		stdout, err := owner.StdoutPipe()
		must(t, err)
		must(t, owner.Start())
		temp, err := bufio.NewReader(stdout).ReadString('\n')
		must(t, err)
		pipe, err := os.Open(h.path("work/pipe"))
		must(t, err)
		defer pipe.Close()
		must(t, owner.Process.Kill())
		_ = owner.Wait()
		_ = pipe.SetReadDeadline(time.Now().Add(time.Minute))
		_, err = io.ReadAll(pipe) // it ends when the sleeper does
		must(t, err)
		sweep(filepath.Dir(live.folder.path))
		if lookup.Exists(strings.TrimSpace(temp)) || !lookup.Exists(live.TempDir) {
			t.Errorf("the sweep left %s, or took %s", temp, live.TempDir)
		}
	})
}
