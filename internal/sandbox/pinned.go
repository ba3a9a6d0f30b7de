package sandbox

import (
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/internal/files/paths"
)

// hidesContent reports whether a rule keeps commands from what the user has at its path.
func (r rule) hidesContent() bool {
	return slices.Contains([]string{whyCredentials, whySecret, whyHideSetting}, r.why) && hasContent(r.path)
}

// foldersToPin returns the folders between Root and the hidden paths in it, parents first. Renaming one would give a
// hidden file a path at which the file tools, the snapshots and the next sandbox do not hide it.
func (b *Box) foldersToPin(rs rules) (folders []string) {
	root := b.area.Root
	if b.area.Disposable || b.area.ReadOnly {
		return nil
	}
	for _, r := range rs {
		if r.path == root || !paths.Within(root, r.path) || !r.hidesContent() {
			continue
		}
		for dir := filepath.Dir(r.path); dir != root; dir = filepath.Dir(dir) {
			folders = append(folders, dir)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// withPins puts a mount of each folder on itself before the rules' mounts. The kernel renames no mount point, even one
// that a later mount covers. As Root's mount does cover these, files still move in and out of the folders.
func (b *Box) withPins(rs rules) (mounts rules) {
	for _, dir := range b.foldersToPin(rs) {
		mounts = append(mounts, rule{path: dir, access: readOnly, why: whySecret})
	}
	return append(mounts, rs...)
}

// explainPin returns a sentence if a path that could not be moved or removed is hidden, or leads to one that is.
func explainPin(rs rules, path string) string {
	for _, r := range rs {
		if paths.Within(path, r.path) && r.hidesContent() {
			return "A hidden file and the folders above it stay where they are, and their other entries can be moved. " + r.denial()
		}
	}
	return ""
}
