package worktree

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/tenon/tenon/event"
)

// Homes lists the ids that have a worktree below a state folder.
func Homes(stateDir string) (ids []string) {
	entries, _ := os.ReadDir(filepath.Join(stateDir, homesFolder)) // no folder, no worktrees
	for _, d := range entries {
		ids = append(ids, d.Name())
	}
	return ids
}

// MadeBefore returns, by run, the worktrees that were made before that time, each as if it had the run's own branch.
func MadeBefore(stateDir string, before time.Time) map[string]event.Worktree {
	trees := map[string]event.Worktree{}
	for _, id := range Homes(stateDir) {
		file := filepath.Join(stateDir, homesFolder, id, recordFile)
		r := record{}
		if info, err := os.Stat(file); err != nil || !info.ModTime().Before(before) {
			continue
		}
		if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &r) == nil {
			trees[id] = event.Worktree{Path: r.Path, Origin: r.Checkout, Branch: branchPrefix + id}
		}
	}
	return trees
}
