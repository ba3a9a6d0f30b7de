package e2e

import (
	"database/sql"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/run/undo"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// sum is a project whose check fails until sum.txt is mended, and needs no toolchain.
var sum = map[string]string{
	".gitignore": ".env\n*.db\n*.db-*\n", "sum.txt": "wrong\n", "notes.txt": sevenLines, "other.txt": "old\n",
	"check.sh": "grep -q right sum.txt\n",
}

// provenRun is the command line of a run with the default stages in the project sum.
var provenRun = []string{"run", "Mend the sum.", "--check", "sh check.sh"}

func (r *rig) modeOf(name string) os.FileMode {
	r.Helper()
	info, err := os.Stat(r.path(name))
	r.must(err)
	return info.Mode().Perm()
}

// signal returns a command that waits until the user calls goOn, and writes nothing meanwhile.
func (r *rig) signal(name string) (wait string, goOn func()) {
	path := r.outside("signals/"+name, "")
	return "until test -s " + path + "; do sleep 0.02; done", func() { r.write(path, "go on") }
}

func TestTheUsersEditsDuringARunAreNotTheRuns(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, sum)
		r.write(".env", "KEY=old\n")
		r.modelWithUser(map[int]func(){
			1: func() { r.write("new.txt", "mine\n") },
			2: func() { r.write("notes.txt", strings.Replace(r.read("notes.txt"), "seven", "mine", 1)) },
		}, edit("notes.txt", "one", "the run's"), edit("sum.txt", "wrong", "right"), mt.Say("Done."))
		r.reviewsBy(func(*mt.Request) mt.Turn {
			r.write(".env", "KEY=new\n")
			return verdict("approve")
		})
		r.tenon(0, provenRun...).says("proven", "changed by someone else meanwhile: .env, new.txt, notes.txt")
		equal(t, "the run's files", r.receipt().Files, []string{"notes.txt", "sum.txt"})
		lacks(t, r.tenon(0, "diff", "last").says("+the run's").all(), "mine", "KEY")

		r.tenon(0, "undo", "last")
		r.holds("sum.txt", "wrong\n")
		r.holds("notes.txt", strings.Replace(sevenLines, "seven", "mine", 1))
		r.holds("new.txt", "mine\n")
		r.holds(".env", "KEY=new\n")
	})
}

func TestARunThatOnlyReadsHasNothingToUndo(t *testing.T) {
	t.Parallel()
	r := newRepo(t, sum)
	r.modelWithUser(map[int]func(){1: func() { r.write("other.txt", "mine\n") }}, bash("cat sum.txt"), mt.Say("Done."))
	r.tenon(0, r.shellRun()...)
	r.tenon(0, "undo", "last").says("nothing to put back")
	r.holds("other.txt", "mine\n")
}

func TestAnEditWhileAProcessLivesIsJudgedAndItsBytesAreKept(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, sum)
		r.modelWithUser(map[int]func(){1: func() { r.write("other.txt", "mine\n") }},
			bash("sleep 60 > /dev/null 2>&1 & echo right > sum.txt"), mt.Say("Done."))
		var reviewed string
		r.reviewsBy(func(request *mt.Request) mt.Turn {
			reviewed = request.Text()
			return verdict("approve")
		})
		r.tenon(0, provenRun...)
		contains(t, reviewed, "+mine")

		var report undo.Report
		r.decode(&report, "undo", "last")
		equal(t, "the undo", report.Files[0], undo.File{Path: "other.txt", Action: "restored", Unsure: true})
		r.holds(report.Kept+"/other.txt", "mine\n")
	})
}

func TestUndoNeverRewindsAnOpenDatabase(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, sum)
		app, err := sql.Open("sqlite", r.path("dev.db"))
		r.must(err)
		defer app.Close()
		_, err = app.Exec("PRAGMA journal_mode = WAL; CREATE TABLE rows (n)")
		r.must(err)
		wait, goOn := r.signal("inserted")
		r.model(bash("echo new > other.txt; "+wait), mt.Say("Done."))
		p := r.command(r.shellRun()...).start()
		r.eventually("the command runs", func() bool { return r.read("other.txt") == "new\n" })
		_, err = app.Exec("INSERT INTO rows VALUES (1)")
		r.must(err)
		goOn()
		p.exits(0)
		log := r.read("dev.db-wal")

		r.tenon(0, "undo", "last").says("dev.db-wal", "another program has it open")
		r.holds("other.txt", "old\n")
		r.holds("dev.db-wal", log)
	})
}

// upstream gives the repository a branch to pull from, which is one commit ahead with the sum mended.
func (r *rig) upstream() {
	r.git("checkout", "-q", "-b", "ahead")
	r.write("sum.txt", "right\n")
	r.commit()
	r.git("checkout", "-q", "main")
}

func TestAPullDuringARunProvesNothing(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, sum)
		r.upstream()
		r.modelWithUser(map[int]func(){1: func() { r.git("pull", "-q", "--ff-only", ".", "ahead") }},
			edit("other.txt", "old", "junk"), mt.Say("Done."))
		_ = r.command(provenRun...).start().Wait()
		receipt := r.receipt()
		equal(t, "the run's files", receipt.Files, []string{"other.txt"})
		equal(t, "the others' files", receipt.ChangedByOthers, []string{"sum.txt"})
		equal(t, "proven", receipt.Proof.Verdict == event.Proven, false)

		r.tenon(0, "undo", "last")
		equal(t, "git status", r.gitStatus(), "")
	})
}

func TestAPullDuringACommandStopsTheRun(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, sum)
		r.upstream()
		wait, goOn := r.signal("pulled")
		r.model(bash("echo junk > other.txt; "+wait), mt.Say("Done."), mt.Say("Done."), mt.Say("Done."))
		p := r.command(provenRun...).start()
		r.eventually("the command runs", func() bool { return r.read("other.txt") == "junk\n" })
		r.git("pull", "-q", "--ff-only", ".", "ahead")
		goOn()
		p.exits(130).says("HEAD moved")
		equal(t, "the run's files", r.receipt().Files, []string{"other.txt"})

		_ = r.command("resume", "last").start().Wait()
		equal(t, "proven", r.receipt().Proof.Verdict == event.Proven, false)
	})
}

func TestABranchSwitchStopsTheRunAndUndoLeavesThatBranch(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, sum)
		r.git("checkout", "-q", "-b", "feature")
		r.write("feature.txt", "mine\n")
		r.commit()
		r.git("checkout", "-q", "main")
		r.modelWithUser(map[int]func(){1: func() { r.git("checkout", "-q", "feature") }},
			bash("echo new > other.txt"), bash("echo late > notes.txt"), mt.Say("Done."))
		r.tenon(130, r.shellRun()...).says("switched from main to feature")
		r.holds("notes.txt", sevenLines)

		r.tenon(0, "undo", "last")
		r.holds("feature.txt", "mine\n")
		equal(t, "git status", r.gitStatus(), "")
	})
}

func TestUndoAfterACrashLeavesWhatWasCommittedLater(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, sum)
		r.model(bash("echo new > other.txt; sleep 60"))
		p := r.command(r.shellRun()...).start()
		r.eventually("the command runs", func() bool { return r.read("other.txt") == "new\n" })
		r.must(p.Process.Kill())
		_ = p.Wait()
		r.write("later.txt", "mine\n")
		r.git("add", "later.txt")
		r.git("-c", "user.name=test", "-c", "user.email=", "commit", "-q", "-m", "Later")

		r.tenon(0, "undo", "last")
		r.holds("later.txt", "mine\n")
		equal(t, "git status", r.gitStatus(), "")
	})
}

func TestACheckoutHasOneWritingRun(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, sum)
		wait, goOn := r.signal("second")
		r.git("config", "user.name", "test")
		r.git("config", "user.email", "test@example.com")
		r.model(bash("echo first > other.txt; "+wait), bash("echo second > other.txt"), mt.Say("Done."), mt.Say("Done."))
		first := r.command(r.shellRun()...).start()
		r.eventually("the command runs", func() bool { return r.read("other.txt") == "first\n" })

		r.tenon(2, r.shellRun()...).says("another run is changing the files", "--worktree")
		equal(t, "runs", len(r.runs()), 1)
		r.tenon(0, r.shellRun("--worktree")...)
		goOn()
		first.exits(0)
	})
}

func TestUndoRestoresModes(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, sum)
		want := map[string]os.FileMode{"other.txt": 0o600, "notes.txt": 0o664, "own/key.txt": 0o400, "own": 0o700, "small.db": 0o640, "sub": 0o755, "sum.txt": 0o644}
		for _, name := range []string{"own/key.txt", "small.db", "sub/a.txt"} {
			r.write(name, "mine\n")
		}
		for name, mode := range want {
			r.must(os.Chmod(r.path(name), mode))
		}
		r.tidyUp([]string{"rm -rf other.txt own small.db sum.txt", "chmod 777 notes.txt", "chmod 700 sub"})

		p := r.command("undo", "last")
		p.Path = "/bin/sh"
		p.Args = []string{"sh", "-c", `umask 077; exec "$0" undo last`, binary}
		p.start().exits(0)
		for name, mode := range want {
			equal(t, "the mode of "+name, r.modeOf(name), mode)
		}
	})
}

func TestAStopHoldsWhileTheRunIsSuspended(t *testing.T) {
	t.Parallel()
	r := newRepo(t, sum)
	wait, goOn := r.signal("stopped")
	r.model(bash("echo new > other.txt; "+wait), bash("echo late > notes.txt"), mt.Say("Done."))
	p := r.command(r.shellRun()...).start()
	r.eventually("the command runs", func() bool { return r.read("other.txt") == "new\n" })
	r.must(p.Process.Signal(syscall.SIGSTOP))
	stop := r.command("stop", "last").start()
	_ = stop.Wait()
	stop.says("The stop holds")
	goOn()
	r.must(p.Process.Signal(syscall.SIGCONT))
	p.exits(130)
	r.holds("notes.txt", sevenLines)
}

func TestAnEditDuringACommandThatTheRunTakesOutIsKept(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, sum)
		wait, goOn := r.signal("edited")
		r.model(bash("echo new > other.txt; "+wait), bash("git checkout -- ."), mt.Say("Done."))
		p := r.command(r.shellRun()...).start()
		r.eventually("the command runs", func() bool { return r.read("other.txt") == "new\n" })
		r.write("notes.txt", "mine\n")
		goOn()
		p.exits(0)

		var report undo.Report
		r.decode(&report, "undo", "last")
		equal(t, "the overwritten files", report.Overwritten, []string{"notes.txt", "other.txt"})
		r.holds(report.Kept+"/notes.txt.~1~", "mine\n")
		r.tenon(0, "undo", "last").says("may have held edits of yours", report.Kept)
	})
}

func TestADatabaseThatWasClosedSinceDoesNotStopAnUndo(t *testing.T) {
	t.Parallel()
	r := newRepo(t, sum)
	r.write("dev.db", "rows")
	r.write("dev.db-wal", "one row")
	r.tidyUp([]string{"echo another >> dev.db-wal; echo new > other.txt"})
	r.write("dev.db", "all rows")
	r.must(os.Remove(r.path("dev.db-wal")))

	r.tenon(0, "undo", "last").says("dev.db-wal: its database has been used since")
	r.holds("other.txt", "old\n")
	r.tenon(0, "undo", "last", "--to", "0", "--overwrite")
	equal(t, "the old journal is back", r.exists("dev.db-wal"), false)
}
