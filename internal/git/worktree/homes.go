package worktree

import (
	"os"
	"path/filepath"
	"time"

	"github.com/tenon/tenon/event"
)

// Homes lists the ids that have a worktree below a state folder.
func Homes(stateDir string) (ids []string) {
	entries, _ := os.ReadDir(filepath.Join(stateDir, homesFolder)) // without the folder there are no worktrees
	for _, d := range entries {
		ids = append(ids, d.Name())
	}
	return ids
}

// MadeBefore returns, by run, the worktrees that were made before that time, each as if it had the run's own branch.
func MadeBefore(stateDir string, before time.Time) map[string]event.Worktree {
	trees := map[string]event.Worktree{}
	for _, id := range Homes(stateDir) {
		r := record{home: filepath.Join(stateDir, homesFolder, id)}
		if info, err := os.Stat(filepath.Join(r.home, recordFile)); err != nil || !info.ModTime().Before(before) {
			continue
		}
		if err := r.load(); err == nil {
			trees[id] = event.Worktree{Path: r.Path, Origin: r.Checkout, Branch: BranchOf(id)}
		}
	}
	return trees
}

// BranchOf names the branch that a worktree has unless it is given another.
func BranchOf(name string) string { return branchPrefix + name }
