//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/run/undo"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const (
	shellOnly  = "[agent]\n[tool_permissions]\nbash = 'allow'\n[stages.work]\navailable_tools = ['bash']\n"
	sevenLines = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n"
)

// shellRun is the command line of a run that has one stage, a shell and no reviewer.
func (r *rig) shellRun(flags ...string) []string {
	return append([]string{"run", "Tidy up.", "--blueprint", r.outside("shell.toml", shellOnly)}, flags...)
}

// tidyUp has such a run carry out the commands, one a turn.
func (r *rig) tidyUp(commands []string, flags ...string) event.Receipt {
	r.Helper()
	var turns []mt.Turn
	for _, command := range commands {
		turns = append(turns, bash(command))
	}
	r.model(append(turns, mt.Say("Done."))...)
	r.tenon(0, r.shellRun(flags...)...)
	return r.receipt()
}

// everyByte describes all that is in a folder, but for a .git in it.
func (r *rig) everyByte(dir string) map[string]string {
	r.Helper()
	top, state := r.path(dir), map[string]string{}
	r.must(filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == top {
			return err
		}
		if info.Name() == ".git" {
			return fs.SkipDir
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = r.read(path)
		}
		state[path[len(top)+1:]] = fmt.Sprintf("%v %q", info.Mode()&(fs.ModeType|0o100), content)
		return nil
	}))
	return state
}

func (r *rig) gitStatus() string {
	return r.git("--no-optional-locks", "status", "--porcelain", "--ignored", "--untracked-files=all")
}

func TestUndoRestoresWhatGitCommandsDestroyed(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{
		"reset":    "git reset --hard; git clean -fdx",
		"checkout": "git checkout .; git clean -fdx",
		"script":   "sh wipe.sh",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, map[string]string{
				".gitignore": "*.local\ndata/\n*.iso\n", "a.txt": "committed\n", "b.txt": "committed\n",
				"wipe.sh": "git show HEAD:a.txt > a.txt; git clean -fdx; rm b.txt; mkdir -p b.txt/deep; ln -s a.txt link; chmod +x a.txt\n",
			})
			r.write("b.txt", "stashed\n")
			r.git("-c", "user.name=test", "-c", "user.email=test@example.com", "stash", "-q")
			r.write("a.txt", "staged\n")
			r.git("add", "a.txt")
			for name, content := range map[string]string{"a.txt": "staged, and more\n", "todo.txt": "mine\n", "settings.local": "mine\n", "data/dev.db": "\x00rows"} {
				r.write(name, content)
			}
			r.must(os.Mkdir(r.path("empty"), 0o755))
			r.write("disk.iso", strings.Repeat("x", 9<<20))
			files, status, gitDir := r.everyByte("."), r.gitStatus(), r.everyByte(".git")

			receipt := r.tidyUp([]string{command + "; true"})
			equal(t, "not restorable", receipt.NotRestorable, []string{"disk.iso"})
			equal(t, "the user's work is gone", r.exists("todo.txt") || r.exists("settings.local") || r.exists("data"), false)

			r.tenon(0, "undo", "last").says("restored  todo.txt", "restored  data/dev.db")
			equal(t, "the files", r.everyByte("."), files)
			equal(t, "git status", r.gitStatus(), status)
			equal(t, "the git directory", r.everyByte(".git"), gitDir)
		})
	}
}

func TestUndoNeedsNoKeyIdentityOrCommit(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]func(*rig){
		"a locked key": func(r *rig) {
			r.commit()
			r.git("config", "commit.gpgsign", "true")
			r.git("config", "gpg.program", "false")
		},
		"no identity": func(r *rig) { r.commit(); r.git("config", "user.useConfigOnly", "true") },
		"no commits":  func(*rig) {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, map[string]string{"a.txt": "before\n"})
			r.git("init", "-q")
			setUp(r)
			files, gitDir := r.everyByte("."), r.everyByte(".git")
			equal(t, "files", r.tidyUp([]string{"echo after > a.txt; echo new > b.txt"}).Files, []string{"a.txt", "b.txt"})
			r.tenon(0, "undo", "last")
			equal(t, "the files", r.everyByte("."), files)
			equal(t, "the git directory", r.everyByte(".git"), gitDir)
			equal(t, "a global git configuration", r.exists(filepath.Join(r.home, ".gitconfig")), false)
		})
	}
}

func TestUndoByStepsAndBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"a.txt": "0\n"})
	before := r.tidyUp([]string{"echo 1 > a.txt", "echo 2 > a.txt; mkdir -p new/deep; echo 2 > new/deep/b.txt"})
	done := r.everyByte(".")

	r.tenon(2, "undo", "last", "--to", "3").says("no step 3")
	r.tenon(2, "undo").says("usage")
	r.tenon(2, "undo", "last", "-C", t.TempDir()).says("this folder has no runs", before.Run)
	r.tenon(0, "undo", "last", "--to", "2").says("nothing to put back")

	var report undo.Report
	r.decode(&report, "undo", before.Run, "--to", "1")
	equal(t, "the report", report.Files, []undo.File{{Path: "a.txt", Action: "restored", Unsure: true}, {Path: "new/deep/b.txt", Action: "removed", Unsure: true}})
	equal(t, "the undo's step", report.Step, 3)
	equal(t, "at step 1", r.everyByte("."), map[string]string{"a.txt": `---------- "1\n"`})

	r.write("mine.txt", "mine\n")
	r.tenon(0, "undo", "last").says("Reversed the last undo")
	r.must(os.Remove(r.path("mine.txt")))
	equal(t, "with the undo undone", r.everyByte("."), done)

	r.tenon(0, "undo", "last", "--to", "0").says("back to its start")
	equal(t, "at the start", r.everyByte("."), map[string]string{"a.txt": `---------- "0\n"`})
	listed := r.runs()[0]
	equal(t, "the listed run", []any{listed.Status, listed.Undone, listed.Files, listed.Seconds}, []any{event.Succeeded, true, []string{}, before.Seconds})
	events := r.events()
	equal(t, "the last event's receipt", events[len(events)-1].Body.(*event.RunEnded).Receipt, listed)
}

func TestUndoKeepsLaterWorkAndRefusesAClash(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"sub/a.txt": sevenLines, "b.txt": "old\n"})
	r.model(bash("echo ONE > x; tail -n +2 a.txt >> x; mv x a.txt; echo run > ../b.txt"), mt.Say("Done."), bash("echo c > c.txt"), mt.Say("Done."))
	r.tenon(0, r.shellRun("-C", "sub")...)
	r.write("sub/a.txt", strings.Replace(r.read("sub/a.txt"), "four", "4", 1))
	r.write("between.txt", "mine\n")
	r.tenon(0, "msg", "last", "One more.")
	r.write("sub/a.txt", strings.Replace(r.read("sub/a.txt"), "seven", "7", 1))
	r.write("b.txt", "mine\n")

	files := r.everyByte(".")
	r.tenon(1, "undo", "last").says("nothing was changed", "../b.txt: it has been changed since", "--keep-mine")
	var report undo.Report
	r.must(json.Unmarshal([]byte(r.tenon(1, "undo", "last", "--json").stdout.String()), &report))
	equal(t, "clashes and changes", []int{len(report.Clashes), len(report.Files)}, []int{1, 0})
	equal(t, "the files after a refusal", r.everyByte("."), files)

	r.tenon(0, "undo", "last", "--keep-mine").says("merged    a.txt", "removed   c.txt", "Not restored:\n  ../b.txt")
	equal(t, "what is kept", r.read("sub/a.txt")+r.read("b.txt")+r.read("between.txt"), "one\ntwo\nthree\n4\nfive\nsix\n7\nmine\nmine\n")
	r.tenon(0, "undo", "last", "--overwrite").says("back to its start")
	equal(t, "b.txt", r.read("b.txt"), "old\n")
	equal(t, "c.txt is back", r.exists("c.txt"), false)
	r.write("b.txt", "mine again\n")
	r.tenon(1, "undo", "last").says("nothing was changed")
	r.tenon(0, "undo", "last", "--overwrite").says("Reversed the last undo")
	equal(t, "b.txt", r.read("b.txt"), "mine\n")

	r.tenon(0, "undo", "last", "--to", "0", "--overwrite")
	equal(t, "b.txt", r.read("b.txt"), "old\n")
	r.tenon(0, "undo", "last")
	equal(t, "b.txt", r.read("b.txt"), "mine\n")
}

func TestAnUndoIsNotReversedOnceTheRunHasGoneOn(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"a.txt": "0\n"})
	r.model(bash("echo 1 > a.txt"), bash("echo 2 > a.txt"), mt.Say("Done."), mt.Say("It counts."))
	r.tenon(0, r.shellRun()...)
	r.tenon(0, "undo", "last", "--to", "1")
	r.tenon(0, "msg", "last", "Explain.")

	r.tenon(0, "undo", "last").says("back to its start")
	equal(t, "a.txt", r.read("a.txt"), "0\n")
}

func TestUndoOfALiveAndThenInterruptedRun(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"a.txt": "before\n", ".gitignore": "*.local\n"})
	r.write("settings.local", "mine\n")
	files := r.everyByte(".")
	server := r.model(bash("rm settings.local; echo after > a.txt; touch begun; sleep 600"), bash("echo again > b.txt"), mt.Say("Done."))
	p := r.command(r.shellRun()...).start()
	r.eventually("the command has begun", func() bool { return r.exists("begun") })
	r.tenon(2, "undo", "last").says("still going", "tenon stop")

	r.must(p.Process.Kill())
	_ = p.Wait()
	r.tenon(0, "undo", "last").says("cut off in the middle")
	equal(t, "the files", r.everyByte("."), files)
	equal(t, "status", r.receipt().Status, event.Interrupted)

	r.write("mine.txt", "mine\n")
	r.tenon(0, "resume", "last")
	contains(t, server.Requests()[1].Text(), "a.txt")
	equal(t, "the resumed run's files", r.receipt().Files, []string{"b.txt"})
	r.tenon(0, "undo", "last")
	r.must(os.Remove(r.path("mine.txt")))
	equal(t, "the files after a second stretch", r.everyByte("."), files)
}

func TestUndoKeepsEditsMadeAfterACrashBetweenCalls(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"a.txt": "before\n"})
	killed := make(chan struct{})
	r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
		if len(req.Calls()) == 0 {
			return bash("echo after > a.txt")
		}
		<-killed
		return mt.Say("Done.")
	})
	t.Cleanup(func() { close(killed) })
	p := r.command(r.shellRun("--json")...).start()
	r.eventually("the step is stored", func() bool { return strings.Contains(p.stdout.String(), `"step":1`) })
	r.must(p.Process.Kill())
	_ = p.Wait()

	r.write("mine.txt", "mine\n")
	r.tenon(0, "undo", "last")
	equal(t, "git status", r.gitStatus(), "?? mine.txt\n")
}

func TestAKilledUndoIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	content := map[string]string{}
	for i := range 600 {
		content[fmt.Sprintf("src/%03d.txt", i)] = fmt.Sprintln(i)
	}
	r := newRig(t, content)
	files := r.everyByte(".")
	id := r.tidyUp([]string{"rm -r src; echo x > src"}).Run
	damaged := r.everyByte(".")
	plan := filepath.Join(r.state(), "runs", id, "undo.json")

	r.eventually("an undo is killed half way", func() bool {
		p := r.command("undo", id, "--to", "0").start()
		for deadline := time.Now().Add(patience); !r.exists("src/010.txt") && time.Now().Before(deadline); {
			time.Sleep(100 * time.Microsecond)
		}
		_ = p.Process.Kill()
		_ = p.Wait()
		if !r.exists(plan) {
			r.tenon(0, "undo", id) // it was too quick, so bring the damage back
			return false
		}
		return true
	})
	r.tenon(0, "undo", id).says("Finished the undo")
	equal(t, "the files", r.everyByte("."), files)
	r.tenon(0, "undo", id).says("Reversed")
	equal(t, "with the undo undone", r.everyByte("."), damaged)
}

func TestUndoOfARunThatRemovedItsOwnFolder(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"sub/a.txt": "a\n", "b.txt": "b\n"})
	files := r.everyByte(".")
	r.model(bash("cd .. && rm -r sub"), mt.Say("Done."))
	r.tenon(1, r.shellRun("-C", "sub")...)
	r.tenon(0, "undo", "last")
	equal(t, "the files", r.everyByte("."), files)
}
