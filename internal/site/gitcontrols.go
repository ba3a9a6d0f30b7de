package site

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/git/backup"
	"github.com/tenon/tenon/internal/sandbox/gitview"
)

// gitControls returns a function that lists the hooks and configuration which the sandbox leaves writable.
func (s *Site) gitControls() func() []backup.Control {
	var controls []backup.Control
	for _, dir := range s.Files.NestedGitDirs() {
		controls = append(controls, controlsOf(dir)...)
	}
	repo, found := gitview.Find(s.Files.Root)
	if !found || s.Guard.Confiner.ShieldsPaths() || s.Portable() {
		return func() []backup.Control { return controls }
	}
	for _, dir := range slices.Compact([]string{repo.Dir, repo.Common}) {
		if s.settings.Sandbox.Off || paths.Within(repo.Root, dir) {
			controls = append(controls, controlsOf(dir)...)
		}
	}
	var hookFolders []string
	for _, path := range append(repo.Controls(), filepath.Join(repo.Root, ".git")) {
		info, err := os.Lstat(path)
		switch {
		case filepath.Base(path) != ".git":
			hookFolders = append(hookFolders, path)
		case err == nil && !info.IsDir():
			// A .git file names the git directory.
			controls = append(controls, backup.Control{Path: path, While: filepath.Dir(path)})
		}
	}
	return func() []backup.Control { return slices.Concat(controls, s.ignoredHooks(hookFolders)) }
}

// controlsOf lists the controls of a git directory, with those of its submodules.
func controlsOf(gitDir string) (controls []backup.Control) {
	head := filepath.Join(gitDir, "HEAD")
	if _, err := os.Lstat(head); err == nil {
		for _, name := range []string{"config", "config.worktree", "commondir", "hooks", "info/attributes"} {
			controls = append(controls, backup.Control{Path: filepath.Join(gitDir, name), While: head})
		}
		gitDir = filepath.Join(gitDir, "modules")
	}
	// A submodule's name may have slashes in it.
	entries, _ := os.ReadDir(gitDir)
	for _, e := range entries {
		if e.IsDir() {
			controls = append(controls, controlsOf(filepath.Join(gitDir, e.Name()))...)
		}
	}
	return controls
}

// ignoredHooks lists the hook folders of the working tree that git ignores, or ignores all of, as it does husky's.
// A change to any other one shows in the diff.
func (s *Site) ignoredHooks(folders []string) (controls []backup.Control) {
	if len(folders) == 0 {
		return nil
	}
	ignored, _ := s.Files.Ignored(context.Background()) // the next snapshot reports a folder that cannot be listed
	for _, folder := range folders {
		below, inside := paths.Below(s.Files.Root, folder)
		isIgnored := slices.ContainsFunc(ignored, func(name string) bool {
			return paths.Within(name, below) || filepath.FromSlash(name) == filepath.Join(below, ".gitignore")
		})
		if inside && isIgnored {
			controls = append(controls, backup.Control{Path: folder, While: s.Files.Root})
		}
	}
	return controls
}
