//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/run/gc"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func (r *rig) runIDs() (ids []string) {
	r.Helper()
	for _, receipt := range r.runs() {
		ids = append(ids, receipt.Run)
	}
	return ids
}

func (r *rig) inState(pattern string) []string {
	r.Helper()
	found, err := filepath.Glob(filepath.Join(r.state(), pattern))
	r.must(err)
	return found
}

func TestGCRemovesOldRunsAndTheirTrees(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"a.txt": "0\n"})
	first := r.tidyUp([]string{"echo 1 > a.txt"}).Run
	second := r.tidyUp([]string{"echo 2 > a.txt"}).Run

	r.tenon(0, "gc").says("nothing to remove")
	r.tenon(0, "gc", "--older-than", "0", "--dry-run").says("Would remove 2 runs", first, second)
	r.tenon(0, "gc", "--older-than", "0", "-C", t.TempDir())
	r.tenon(2, "gc", "--older-than", "-1h").says("30d")
	r.tenon(2, "gc", first, "nosuch").says("no run")
	equal(t, "runs", r.runIDs(), []string{second, first})

	r.tenon(0, "gc", first).says("Removed 1 run")
	equal(t, "runs", r.runIDs(), []string{second})
	r.tenon(0, "undo", second)
	equal(t, "a.txt, from the store that both runs used", r.read("a.txt"), "1\n")

	var report gc.Report
	r.decode(&report, "gc", "--older-than", "0")
	equal(t, "runs and stores removed", []int{len(report.Removed), report.Stores}, []int{1, 1})
	equal(t, "what is left", append(r.inState("runs/*"), r.inState("trees/*")...), nil)
	equal(t, "a later run's files", r.tidyUp([]string{"echo 3 > a.txt"}).Files, []string{"a.txt"})
}

func TestGCLeavesALiveRunAndItsTrees(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"a.txt": "0\n"})
	r.tidyUp([]string{"echo 1 > a.txt"})
	r.model(bash("echo 2 > a.txt; touch begun; until [ -e go ]; do sleep 0.05; done"), mt.Say("Done."))
	p := r.command(r.shellRun()...).start()
	r.eventually("the command has begun", func() bool { return r.exists("begun") })
	live := r.receipt().Run

	r.tenon(0, "gc", "--older-than", "0").says("Removed 1 run", "Kept "+live+": it is still going")
	r.tenon(1, "gc", live)
	r.write("go", "")
	p.exits(0)
	r.tenon(0, "undo", live)
	equal(t, "a.txt", r.read("a.txt"), "1\n")
}

func TestGCKeepsAndNamesUnmergedWork(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"a.txt": "0\n"})
	r.git("config", "user.name", "test")
	r.git("config", "user.email", "test@example.com")
	merged := r.tidyUp([]string{"echo 1 > a.txt"}, "--worktree").Worktree
	r.git("merge", "-q", merged.Branch)
	receipt := r.tidyUp([]string{"echo 2 > a.txt"}, "--worktree")
	lane := receipt.Worktree
	r.write(filepath.Join(lane.Path, "a.txt"), "3\n")
	r.git("-C", lane.Path, "commit", "-qam", "More")
	r.write(filepath.Join(lane.Path, "notes.txt"), "mine\n")
	tip := r.git("rev-parse", lane.Branch)

	r.tenon(0, "gc", "--older-than", "0", "--dry-run").says("Would remove 1 run", "Kept "+receipt.Run)
	equal(t, "the merged worktree is there after a dry run", r.exists(merged.Path), true)
	r.tenon(0, "gc", "--older-than", "0").says("Kept "+receipt.Run, "2 unmerged commits", "notes.txt", lane.Branch, lane.Path)
	equal(t, "the merged worktree is there", r.exists(merged.Path), false)
	lacks(t, r.git("branch")+r.git("worktree", "list"), merged.Branch)

	r.tenon(1, "gc", receipt.Run).says("2 unmerged commits")
	equal(t, "the lane", r.git("rev-parse", lane.Branch)+r.read(filepath.Join(lane.Path, "notes.txt")), tip+"mine\n")
	r.git("merge", "-q", lane.Branch)
	r.tenon(1, "gc", receipt.Run).says("1 uncommitted file")
	r.must(os.Remove(filepath.Join(lane.Path, "notes.txt")))
	r.tenon(0, "gc", receipt.Run)
	equal(t, "branches", r.git("branch"), "* main\n")
	equal(t, "runs", r.runIDs(), nil)
}

func TestGCRemovesAnEmptyWorktreeThatNoRunOwns(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"README.md": "Notes.\n"})
	for _, id := range []string{"empty", "young", "worked"} {
		tree, _, _, err := worktree.Create(t.Context(), r.dir, r.state(), id, worktree.Options{})
		r.must(err)
		if id == "worked" {
			r.write(tree.Path+"/new.md", "Work.\n")
		}
		old := time.Now().Add(-25 * time.Hour)
		if id != "young" {
			r.must(os.Chtimes(r.state()+"/worktrees/"+id+"/.tenon-worktree.json", old, old))
		}
	}
	r.tenon(0, "gc", "--older-than", "1s")
	equal(t, "branches", r.git("branch", "--format=%(refname:short)"), "main\ntenon/worked\ntenon/young\n")
	equal(t, "the empty one is there", r.exists(r.state()+"/worktrees/empty"), false)
}
