package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/run/gc"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// objectsNamedBy lists the ids of the trees and blobs that a run's record of its files names.
func objectsNamedBy(events []event.Event) (ids []string) {
	for _, c := range bodies[*event.Checkpoint](events) {
		ids = append(ids, c.Tree, c.Base)
		for _, change := range slices.Concat(c.Changes, c.BaseChanges) {
			for _, side := range []string{change.Before, change.After} {
				_, id, _ := strings.Cut(side, ":")
				ids = append(ids, id)
			}
		}
	}
	for _, saved := range bodies[*event.IgnoredSaved](events) {
		ids = append(ids, saved.Tree, saved.Modes)
	}
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" })
}

// prunesAroundTheLastRun removes all that no run needs, and has git read all that the last run names.
func (r *rig) prunesAroundTheLastRun() {
	r.Helper()
	r.tenon(0, "gc", "--older-than", "36500d")
	store := r.inState("trees/*/HEAD")[0]
	r.git(append([]string{"--git-dir", filepath.Dir(store), "rev-list", "--quiet", "--objects"}, objectsNamedBy(r.events())...)...)
}

func TestARunThatStaysDiffsUndoesAndResumesAfterGC(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, sum)
		// So many files go into a pack, which gc has to write again.
		for i := range 300 {
			r.write(fmt.Sprintf("many/%d.txt", i), noise(2000, i))
		}
		r.write("dev.db", "the first rows\n")
		old := r.tidyUp([]string{"echo new > other.txt"}).Run
		for i := range 150 {
			r.must(os.Remove(r.path(fmt.Sprintf("many/%d.txt", 2*i))))
		}
		r.write("dev.db", "rows\n")
		r.must(os.Chmod(r.path("dev.db"), 0o640))
		r.modelWithUser(map[int]func(){1: func() { r.write("notes.txt", strings.Replace(r.read("notes.txt"), "seven", "mine", 1)) }},
			edit("notes.txt", "one", "the run's"), bash("echo right > sum.txt; rm -r dev.db many"), mt.Say("Done."))
		start := r.everyByte("many")
		r.tenon(0, provenRun...)
		hasBase := slices.ContainsFunc(bodies[*event.Checkpoint](r.events()), func(c *event.Checkpoint) bool { return c.Base != "" })
		equal(t, "the base has moved", hasBase, true)
		diff := r.tenon(0, "diff", "last").all()
		packs := r.inState("trees/*/objects/pack/*.pack")

		r.tenon(0, "gc", old)
		equal(t, "the pack is the same", slices.Equal(r.inState("trees/*/objects/pack/*.pack"), packs), false)
		r.prunesAroundTheLastRun()
		equal(t, "the diff", r.tenon(0, "diff", "last").all(), diff)

		r.tenon(0, "undo", "last")
		r.holds("notes.txt", strings.Replace(sevenLines, "seven", "mine", 1))
		r.holds("dev.db", "rows\n")
		equal(t, "the mode", r.modeOf("dev.db"), 0o640)
		equal(t, "the packed files", r.everyByte("many"), start)
		r.prunesAroundTheLastRun()

		r.tenon(0, "undo", "last").says("Reversed")
		equal(t, "the diff after the redo", r.tenon(0, "diff", "last").all(), diff)
		r.prunesAroundTheLastRun()

		r.tenon(0, "undo", "last", "--to", "1")
		r.holds("sum.txt", "wrong\n")
		r.prunesAroundTheLastRun()

		r.model(bash("echo right > sum.txt"), mt.Say("Done."))
		r.tenon(0, "msg", "last", "Mend it again.").says("proven")
		lacks(t, r.tenon(0, "diff", "last").says("+the run's", "+right").all(), "+mine")
	})
}

func TestGCAtAnyMomentLeavesALiveRunWhole(t *testing.T) {
	t.Parallel()
	r := newRepo(t, sum)
	r.write("dev.db", "rows\n")
	before := r.everyByte(".")
	var turns []mt.Turn
	for i := range sized(8, 100) {
		turns = append(turns, bash(fmt.Sprintf("echo %d > other.txt; echo %[1]d > dev.db", i)))
	}
	r.modelWithUser(map[int]func(){2: func() { r.write("mine.txt", "mine\n") }}, append(turns, bash("echo right > sum.txt"), mt.Say("Done."))...)
	live := r.command(provenRun...).start()
	r.eventually("the run has begun", func() bool { return len(r.runs()) > 0 })
	for r.receipt().Status == event.Running {
		r.tenon(0, "gc", "--older-than", "36500d")
	}
	live.exits(0).says("proven")
	r.prunesAroundTheLastRun()
	r.tenon(0, "undo", "last")
	r.holds("mine.txt", "mine\n")
	r.must(os.Remove(r.path("mine.txt")))
	equal(t, "the files", r.everyByte("."), before)
}

// rescuedByGC removes the last run, and returns what was moved out of its folder.
func (r *rig) rescuedByGC() gc.Rescued {
	r.Helper()
	var dry, report gc.Report
	r.decode(&dry, "gc", "last", "--dry-run")
	equal(r, "rescued by a dry run", r.inState("rescued"), nil)
	r.decode(&report, "gc", "last")
	equal(r, "what the dry run said", dry.Rescued, report.Rescued)
	equal(r, "the runs' folders", r.inState("runs/*"), nil)
	if len(report.Rescued) == 0 {
		return gc.Rescued{}
	}
	return report.Rescued[0]
}

// killAfterCommand starts a run, and kills it before the command returns.
func (r *rig) killAfterCommand(command string) {
	r.Helper()
	r.model(bash(command+"; touch done; sleep 60"), mt.Say("Done."))
	p := r.command(r.shellRun()...).start()
	r.eventually("the command has run", func() bool { return r.exists("done") })
	r.must(p.Process.Kill())
	_ = p.Wait()
	r.awaitStatus(event.Interrupted)
}

func TestGCRescuesWhatAnUndoReplaced(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, sum)
		r.modelWithUser(map[int]func(){1: func() { r.write("other.txt", "mine\n") }}, bash("sleep 60 > /dev/null 2>&1 &"), mt.Say("Done."))
		r.tenon(0, r.shellRun()...)
		r.tenon(0, "undo", "last")
		r.tenon(0, "gc", "last", "--dry-run").says("Would move what may be the only copies", "other.txt")

		rescued := r.rescuedByGC()
		equal(t, "the files", rescued.Paths, []string{"replaced-2/other.txt"})
		r.tenon(0, "gc", "--older-than", "0").says("an earlier gc rescued", filepath.Dir(rescued.Folder))
		r.holds(rescued.Folder+"/replaced-2/other.txt", "mine\n")
	})
}

func TestGCRescuesTheOnlyCopiesOfProtectedFiles(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := withData(t, c)
		r.killAfterCommand(": > dev.db; rm data/1/1.csv")
		lockFile := fmt.Sprintf("/tmp/tenon-checkout-%.8x.lock", sha256.Sum256([]byte(r.dir)))
		equal(t, "the killed run's lock file is there", r.exists(lockFile), true)

		rescued := r.rescuedByGC()
		equal(t, "the lock file is there after gc", r.exists(lockFile), false)
		if c.level == "namespaces" {
			equal(t, "files that were never at risk", rescued.Paths, nil)
			return
		}
		equal(t, "the files", rescued.Paths, []string{"protected/earlier/data/1/1.csv", "protected/earlier/dev.db"})
		r.holds(rescued.Folder+"/protected/earlier/dev.db", largeContent)
	})
}

func TestGCRescuesHistoryThatACommandDeleted(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, sum)
		r.write("inner/a.txt", "a\n")
		r.git("-C", "inner", "init", "-q")
		r.git("-C", "inner", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-q", "--allow-empty", "-m", "Never pushed")
		r.tidyUp([]string{"rm -rf inner/.git; echo new > other.txt"})

		rescued := r.rescuedByGC()
		equal(t, "the history is named", slices.Contains(rescued.Paths, "git/inner/.git"), true)
		contains(t, r.git("--git-dir", rescued.Folder+"/git/inner/.git", "log"), "Never pushed")
	})
}

func TestGCRescuesKeptBytesWhoseJournalWasMovedAside(t *testing.T) {
	t.Parallel()
	r := withData(t, confinement{level: "landlock"})
	run := r.tidyUp([]string{"echo newer > dev.db; echo new > a.txt"}).Run
	for _, file := range r.inState("journal.db*") {
		r.must(os.Remove(file))
	}
	old := time.Now().Add(-25 * time.Hour)
	r.must(os.Chtimes(r.state()+"/runs/"+run, old, old))

	r.tenon(0, "gc", "--older-than", "0").says("only copies", "protected/kept-1/dev.db")
	equal(t, "the runs' folders", r.inState("runs/*"), nil)
	r.holds(r.state()+"/rescued/"+run+"/protected/kept-1/dev.db", "newer\n")
}

func TestGCFreesTheHistoryThatCommandsBorrowed(t *testing.T) {
	t.Parallel()
	r := confinement{level: "namespaces"}.newRepo(t, map[string]string{"a.txt": "0\n", "customers/list.csv": "a name\n"})
	const readsHistory = "git log -p | grep -c 'hidden from commands' > a.txt"
	r.tidyUp([]string{readsHistory}, "--hide", "customers")
	equal(t, "folders of objects", len(r.inState("copies/history-*/*/objects")), 1)

	r.tenon(0, "gc", "--older-than", "0")
	equal(t, "folders of objects after gc", r.inState("copies/history-*/*/objects"), nil)
	r.write("a.txt", "0\n")
	r.tidyUp([]string{readsHistory}, "--hide", "customers")
	r.holds("a.txt", "1\n")
}
