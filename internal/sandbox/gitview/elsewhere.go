package gitview

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// OtherCheckouts returns the tops of the other worktrees of the repository whose top is root.
func OtherCheckouts(root string) (tops []string) {
	r, found := Find(root)
	if !found {
		return nil
	}
	if filepath.Base(r.Common) == ".git" {
		tops = append(tops, filepath.Dir(r.Common))
	}
	entries, _ := os.ReadDir(filepath.Join(r.Common, "worktrees"))
	for _, entry := range entries {
		dir := filepath.Join(r.Common, "worktrees", entry.Name())
		if dotGit := readText(filepath.Join(dir, "gitdir")); dotGit != "" {
			tops = append(tops, filepath.Dir(pathFrom(dir, dotGit)))
		}
	}
	return slices.DeleteFunc(tops, func(top string) bool { return top == root })
}

// ContentFolders returns the folders in which the repository keeps the content of its files.
func (r Repository) ContentFolders() []string {
	objects := filepath.Join(r.Common, "objects")
	folders := []string{objects, filepath.Join(r.Common, "lfs", "objects")}
	for line := range strings.Lines(readText(filepath.Join(objects, "info", "alternates"))) {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			folders = append(folders, pathFrom(objects, line))
		}
	}
	return folders
}
