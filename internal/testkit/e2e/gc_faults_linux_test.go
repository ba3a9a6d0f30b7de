package e2e

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/run/gc"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// damageEvents makes some of a run's events unreadable.
func (r *rig) damageEvents(run, condition string) {
	r.Helper()
	db, err := sql.Open("sqlite", filepath.Join(r.state(), "journal.db"))
	r.must(err)
	defer db.Close()
	_, err = db.Exec("UPDATE events SET data = '{\"cut' WHERE run = $1 AND "+condition, run)
	r.must(err)
	_, err = db.Exec("UPDATE runs SET receipt = NULL WHERE id = $1", run)
	r.must(err)
}

func TestGCGoesPastADamagedEvent(t *testing.T) {
	t.Parallel()
	for _, condition := range []string{"seq = 1", "seq > 1", "seq > 0"} {
		t.Run(condition, func(t *testing.T) {
			r := newRepo(t, map[string]string{"a.txt": "0\n"})
			damaged := r.tidyUp([]string{"echo 1 > a.txt"})
			old := r.tidyUp([]string{"echo 2 > a.txt"}).Run
			kept := r.tidyUp([]string{"echo 3 > a.txt"}).Run
			r.damageEvents(damaged.Run, condition)
			objects := r.inState("trees/*/objects/??/*")

			r.tenon(0, "gc", old).says("Removed 1 run", "Run "+damaged.Run+" has a damaged event", "tenon gc "+damaged.Run)
			equal(t, "objects beside the damaged run", r.inState("trees/*/objects/??/*"), objects)

			r.tenon(0, "gc", damaged.Run).says("Removed 1 run")
			equal(t, "objects that went with it", len(objects)-len(r.inState("trees/*/objects/??/*")), 4)
			equal(t, "runs", r.runIDs(), []string{kept})
			r.tenon(0, "undo", kept)
			equal(t, "a.txt", r.read("a.txt"), "2\n")
		})
	}
}

// fillOnce leaves no byte of the disk.
func (d smallDisk) fillOnce() {
	filler, err := os.CreateTemp(d.dir, "filler")
	if err != nil {
		d.t.Fatal(err)
	}
	defer filler.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = filler.Write(block)
	}
}

func TestGCWorksOnAFullDisk(t *testing.T) {
	t.Parallel()
	onSmallDisk(t, 48, func(d smallDisk) {
		const size = 3 << 20
		r := newRepo(t, map[string]string{"a.txt": "0\n", ".gitignore": "*.db\n"})
		var ids []string
		for run := range 3 {
			r.write("local.db", noise(size, run))
			r.model(edit("a.txt", fmt.Sprint(run), fmt.Sprint(run+1)), mt.Say("Done."))
			r.tenon(0, "run", "Count.", "--yes", "--check", "true")
			ids = append(ids, r.receipt().Run)
		}
		d.fillOnce()
		lacks(t, r.tenon(2, "ls").says("the disk is full", "tenon gc").all(), "damaged")
		lacks(t, r.tenon(1, "doctor").says("the disk is full").all(), "damaged")
		r.tenon(0, "gc", "--dry-run", ids[0]).says("Would remove 1 run")

		for _, id := range ids[:2] {
			d.fillOnce()
			before := workspace.DiskUse(r.state() + "/trees")
			r.tenon(0, "gc", id).says("Removed 1 run")
			equal(t, "its ignored file went", before-workspace.DiskUse(r.state()+"/trees") >= size, true)
			// The next time it is as in the state folder of an older tenon, which has whole copies and no reserve.
			r.must(os.Remove(r.state() + "/reserve"))
			r.write(strings.TrimSuffix(r.inState("copies/*/*.lock")[0], ".lock")+"/at/code.txt", noise(200_000))
		}
		r.tenon(0, "undo", "last")
		equal(t, "a.txt", r.read("a.txt"), "2\n")
	})
}

func TestAReadOnlyDiskIsNotCalledDamage(t *testing.T) {
	t.Parallel()
	onSmallDisk(t, 16, func(smallDisk) {
		r := newRepo(t, map[string]string{"a.txt": "0\n"})
		r.tidyUp([]string{"echo 1 > a.txt"})
		r.must(unix.Mount(r.state(), r.state(), "", unix.MS_BIND, ""))
		defer func() { r.must(unix.Unmount(r.state(), 0)) }()
		r.must(unix.Mount("", r.state(), "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, ""))

		for _, command := range [][]string{{"gc", "last"}, {"undo", "last"}, r.shellRun()[:2]} {
			lacks(t, r.tenon(2, command...).says("read-only file system").all(), "damaged", "move it aside")
		}
		lacks(t, r.tenon(1, "doctor").says("read-only file system").all(), "damaged", "move it aside")
	})
}

func TestGCNamesTheIgnoredOutputOfAWorktree(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, map[string]string{"a.txt": "0\n", ".gitignore": "results/\n*.ckpt\nnode_modules/\n"})
		r.git("config", "user.name", "test")
		r.git("config", "user.email", "test@example.com")
		const command = "echo 1 > a.txt; mkdir results node_modules; touch results/table.csv model.ckpt node_modules/x.js"
		tree := r.tidyUp([]string{command}, "--worktree").Worktree
		r.git("merge", "-q", tree.Branch)

		var report gc.Report
		r.decode(&report, "gc", "last", "--dry-run")
		equal(t, "the output", report.Ignored, []gc.Ignored{{Worktree: tree.Path, Paths: []string{"model.ckpt", "results/"}}})
		r.tenon(0, "gc", "last").says("Removed this ignored output with the worktree "+tree.Path, "model.ckpt", "results/")
		equal(t, "the worktree is there", r.exists(tree.Path), false)
	})
}

func TestUndoLastPassesOverRunsThatOnlyAnswerOrJudge(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, map[string]string{"a.txt": "0\n"})
		r.tidyUp([]string{"echo 1 > a.txt"})
		r.model(mt.Say("It holds 1."))
		r.tenon(0, "ask", "What is in a.txt?")
		r.tenon(0, "run", "Count.", "--blueprint", "critic", "--check", "true", "--yes")
		equal(t, "the last run", r.receipt().Blueprint, "critic")

		r.tenon(0, "undo", "last")
		equal(t, "a.txt", r.read("a.txt"), "0\n")
	})
}
