package e2e

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

var largeContent = strings.Repeat("rows", 9<<18)

// withData makes a repository beside an ignored file and an ignored folder that are too large to save.
func withData(t *testing.T, c confinement) *rig {
	r := c.newRepo(t, map[string]string{".gitignore": "*.db\n*.db-*\ndata/\nnode_modules/\n", "a.txt": "old\n", "sub/b.txt": "old\n"})
	r.write("dev.db", largeContent)
	r.must(os.Chmod(r.path("dev.db"), 0o600))
	for i := range 600 {
		r.write(fmt.Sprintf("data/%d/%d.csv", i%3, i), fmt.Sprintln(i))
	}
	return r
}

func (r *rig) holds(name, content string) {
	r.Helper()
	if got := r.read(name); got != content {
		r.Errorf("%s has %d bytes that end in %q, want %d", name, len(got), got[max(0, len(got)-20):], len(content))
	}
}

func (r *rig) flagged(flag event.Flag, subject string) event.Flagged {
	r.Helper()
	flags := r.receipt().Flags
	at := slices.IndexFunc(flags, func(f event.Flagged) bool { return f.Flag == flag && f.Subject == subject })
	if at < 0 {
		r.Fatalf("no flag %s for %s in %v", flag, subject, flags)
	}
	return flags[at]
}

// modelWithUser serves the turns in order, and calls the user's action for a turn's number before it answers with that turn.
func (r *rig) modelWithUser(actions map[int]func(), turns ...mt.Turn) {
	next := 0
	r.serve(mt.Anthropic, mt.Options{}, func(*mt.Request) mt.Turn {
		if act := actions[next]; act != nil {
			act()
		}
		next++
		return turns[min(next, len(turns))-1]
	})
}

func TestCommandsCannotDestroyWhatUndoCannotRestore(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := withData(t, c)
		r.write("sub/nested.db", largeContent)
		r.write("node_modules/large.js", largeContent)
		r.write("video.bin", "start")
		r.must(os.Truncate(r.path("video.bin"), 65<<20))
		data := r.everyByte("data")
		server := r.model(
			bash("git clean -fdX; git clean -fd; true"),
			bash(": > dev.db; : > video.bin; rm -rf data; mv sub moved; true"),
			bash("mv dev.db other.db; mv data other; echo junk > sub/nested.db; true"),
			bash("(sleep 0.2; : > dev.db; touch done) > /dev/null 2>&1 &"),
			bash("until test -e done; do sleep 0.05; done; echo new > a.txt"),
			mt.Say("Done."))
		r.tenon(0, r.shellRun()...).says("--allow-write")

		r.holds("dev.db", largeContent)
		r.holds("sub/nested.db", largeContent)
		equal(t, "data", r.everyByte("data"), data)
		equal(t, "the size of video.bin", len(r.read("video.bin")), 65<<20)
		info, err := os.Stat(r.path("dev.db"))
		r.must(err)
		equal(t, "the mode", info.Mode().Perm(), 0o600)
		equal(t, "dependencies are left", r.exists("node_modules"), false)
		contains(t, resultIn(server, 1), "--allow-write")
		flag := map[string]event.Flag{"namespaces": event.FlagWritesDropped, "landlock": event.FlagPutBack}[c.level]
		r.flagged(flag, "dev.db")
		r.flagged(flag, "data")
		copies, _ := filepath.Glob(filepath.Join(r.state(), "runs", "*", "protected", "copies"))
		equal(t, "copies that are left", len(copies), 0)

		r.tenon(0, "undo", "last")
		r.holds("dev.db", largeContent)
		r.holds("sub/nested.db", largeContent)
		equal(t, "the size of video.bin after the undo", len(r.read("video.bin")), 65<<20)
	})
}

func TestCommandsSeeTheirWritesToProtectedFiles(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := withData(t, c)
		server := r.model(
			bash("printf TEST | dd of=dev.db conv=notrunc && echo left > dev.db-wal && echo 7 > data/0/0.csv && echo new > a.txt"),
			bash("head -c 8 dev.db; cat data/0/0.csv"),
			mt.Say("Done."))
		r.tenon(0, r.shellRun()...)
		contains(t, resultIn(server, 2), "TESTrows7")
		r.holds("dev.db", largeContent)
		r.holds("data/0/0.csv", "0\n")
		equal(t, "the journal of the dropped writes is left", r.exists("dev.db-wal"), false)
	})
}

func TestDataThatTheUserSavesDuringARunIsProtected(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, map[string]string{".gitignore": "*.db\nexports/\n", "a.txt": "old\n"})
		r.modelWithUser(map[int]func(){1: func() {
			r.write("new.db", largeContent)
			for i := range 600 {
				r.write(fmt.Sprint("exports/", i), "mine")
			}
			r.write("video.bin", "start")
			r.must(os.Truncate(r.path("video.bin"), 65<<20))
		}}, bash("echo new > a.txt"), bash("git clean -fdx"), mt.Say("Done."))
		r.tenon(0, r.shellRun()...)
		r.holds("new.db", largeContent)
		r.holds("exports/599", "mine")
		equal(t, "the video's size", len(r.read("video.bin")), 65<<20)
		r.flagged(event.FlagPutBack, "new.db")
	})
}

func TestAFolderIsBuildOutputOnlyBesideItsBuilder(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, map[string]string{".gitignore": "out/\n*.db\n", "train.py": "", "site/package.json": "{}"})
		r.write("out/model.bin", largeContent+largeContent)
		r.write("site/out/bundle.js", largeContent+largeContent)
		r.write("users.db", "rows")
		r.tidyUp([]string{"rm -rf out site/out; : > users.db"})
		r.holds("out/model.bin", largeContent+largeContent)
		r.flagged(event.FlagOutputRemoved, "site/out/bundle.js")
		r.flagged(event.FlagIgnoredChanged, "users.db")
	})
}

func TestAFileCanBeMovedIntoAProtectedFolder(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := withData(t, c)
		r.write("survey.csv", "the only copy\n")
		r.tidyUp([]string{"mkdir data/2027 && mv survey.csv data/2027"})
		r.holds("data/2027/survey.csv", "the only copy\n")
	})
}

func TestARemovedDatabaseThatIsInUseLosesNoRow(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, map[string]string{".gitignore": "*.db\n*.db-*\n", "a.txt": "old\n"})
		app, err := sql.Open("sqlite", r.path("dev.db"))
		r.must(err)
		defer app.Close()
		_, err = app.Exec("CREATE TABLE rows (n); INSERT INTO rows VALUES (randomblob(9000000)); PRAGMA journal_mode = WAL; INSERT INTO rows VALUES (1)")
		r.must(err)
		r.tidyUp([]string{"git clean -fdX; echo new > a.txt"})
		_, err = app.Exec("INSERT INTO rows VALUES (2)")
		r.must(errors.Join(err, app.Close()))

		r.tenon(0, "undo", "last")
		again, err := sql.Open("sqlite", r.path("dev.db"))
		r.must(err)
		defer again.Close()
		var rows int
		r.must(again.QueryRow("SELECT count(*) FROM rows").Scan(&rows))
		equal(t, "rows", rows, 3)
	})
}

func TestAllowWriteOpensAProtectedFile(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := withData(t, c)
		r.tidyUp([]string{"echo migrated > dev.db; echo 7 > data/0/0.csv; echo 7 > data/1/1.csv; echo new > a.txt"},
			"--allow-write", "dev.db", "--allow-write", "data/1")
		r.holds("dev.db", "migrated\n")
		r.holds("data/1/1.csv", "7\n")
		r.holds("data/0/0.csv", "0\n")
	})
}

func TestTheUsersChangesToProtectedFilesStay(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := withData(t, c)
		r.modelWithUser(map[int]func(){1: func() {
			r.write("dev.db", "mine"+largeContent)
			r.must(os.Remove(r.path("data/0/0.csv")))
			r.git("remote", "add", "origin", "../elsewhere")
		}}, bash("echo new > a.txt"), bash("rm -rf dev.db data; true"), mt.Say("Done."))
		r.tenon(0, r.shellRun()...)
		r.holds("dev.db", "mine"+largeContent)
		r.holds("data/1/1.csv", "1\n")
		equal(t, "the file that the user removed is back", r.exists("data/0/0.csv"), false)
		contains(t, r.read(".git/config"), "../elsewhere")
	})
}

func TestARunFailsThatDamagesAFileWhichIsInUse(t *testing.T) {
	t.Parallel()
	r := withData(t, confinement{level: "landlock"})
	app, err := os.OpenFile(r.path("dev.db"), os.O_RDWR, 0)
	r.must(err)
	defer app.Close()
	r.model(bash("echo junk > dev.db; echo new > a.txt"), mt.Say("Done."))
	r.tenon(1, r.shellRun()...).says("dev.db was damaged")
	r.holds("dev.db", "junk\n")
	r.holds(r.flagged(event.FlagDataLost, "dev.db").Kept, largeContent)
}

func TestChangesToGitsHooksAndConfigurationAreTakenBack(t *testing.T) {
	plant := func(t *testing.T, c confinement, flags ...string) {
		r := c.newRepo(t, map[string]string{"a.txt": "old\n"})
		r.write(".git/hooks/pre-push", "mine\n")
		config := r.read(".git/config")
		r.tidyUp([]string{"echo planted > .git/hooks/pre-commit; rm .git/hooks/pre-push; echo '[alias]' >> .git/config; echo new > a.txt"}, flags...)
		equal(t, "the hook is left", r.exists(".git/hooks/pre-commit"), false)
		r.holds(".git/hooks/pre-push", "mine\n")
		r.holds(".git/config", config)
		if c.level == "landlock" {
			r.holds(r.flagged(event.FlagGitChangeTakenBack, ".git/config").Kept, config+"[alias]\n")
			r.holds(r.flagged(event.FlagGitChangeTakenBack, ".git/hooks/pre-commit").Kept, "planted\n")
		}
	}
	t.Run("with no sandbox", func(t *testing.T) { plant(t, confinement{level: "landlock"}, "--sandbox", "off") })
	eachConfinement(t, func(t *testing.T, c confinement) { plant(t, c) })
}

func TestProtectedFilesComeBackAfterACrash(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"undo", "resume"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			r := withData(t, confinement{level: "landlock"})
			r.model(bash("rm -r dev.db data; echo planted > .git/hooks/pre-commit; touch done; sleep 60"), mt.Say("Done."), mt.Say("Done."))
			p := r.command(r.shellRun()...).start()
			r.eventually("the command has run", func() bool { return r.exists("done") })
			r.must(p.Process.Kill())
			_ = p.Wait()
			r.tenon(0, command, "last").says("dev.db", ".git/hooks/pre-commit")
			r.holds("dev.db", largeContent)
			r.holds("data/1/1.csv", "1\n")
			equal(t, "the hook is left", r.exists(".git/hooks/pre-commit"), false)
		})
	}
}

func TestFileToolsLeaveProtectedFilesAlone(t *testing.T) {
	t.Parallel()
	r := withData(t, confinement{level: "namespaces"})
	server := r.model(read("data/0/0.csv"), write("data/0/0.csv", "junk"), bash("echo 7 > data/0/0.csv"), read("data/0/0.csv"), mt.Say("Done."))
	blueprint := strings.Replace(shellOnly, "['bash']", "['bash', 'read_file', 'write_file']", 1)
	blueprint = strings.Replace(blueprint, "bash = 'allow'", "bash = 'allow'\nwrite_file = 'allow'", 1)
	r.tenon(0, "run", "Tidy up.", "--blueprint", r.outside("files.toml", blueprint))
	contains(t, resultIn(server, 2), "--allow-write "+r.path("data"))
	contains(t, resultIn(server, 4), "read it with a command")
	r.holds("data/0/0.csv", "0\n")
}

func TestNoAgentDestroysWhatUndoCannotRestore(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		for level, flag := range map[string]event.Flag{"namespaces": event.FlagWritesDropped, "landlock": event.FlagPutBack} {
			d := newDriven(t, cli, cli.Shell(": > dev.db; git clean -fdX; "+fixByShell), mt.Say("Total now adds."))
			confinement{level: level}.apply(d.rig)
			d.write(".git/info/exclude", "*.db\n")
			d.write("dev.db", largeContent)
			d.run(0).says("succeeded, proven")
			d.holds("dev.db", largeContent)
			d.flagged(flag, "dev.db")
		}
	})
}
