package gitview

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// Twin makes a git directory at path for a copy of the checkout, which commands see at root. It has the real one's
// HEAD, refs and config, and no index or hooks. It finds the real objects and filter data in the folder lent, under the
// names that it returns; the caller must show them there.
func (r Repository) Twin(path, root, lent string) (borrowed []string, err error) {
	v := &View{Repository: r, Path: path}
	for _, dir := range []string{"objects/info", "objects/pack", "refs", "hooks", "lfs"} {
		if err := os.MkdirAll(filepath.Join(path, dir), 0o755); err != nil {
			return nil, err
		}
	}
	workTree := ""
	config := readText(filepath.Join(r.Common, "config"))
	if configValues(config, "worktree") != nil || slices.Contains(configValues(config, "bare"), "true") {
		workTree = root
	}
	err = errors.Join(
		v.copy(r.Common, "refs", v.ownRunBranch(), "packed-refs", "reftable", "shallow", "info/exclude", "info/attributes"),
		v.copy(r.Dir, "HEAD"),
		v.linkedHead(),
		v.writeConfig(workTree),
		os.WriteFile(filepath.Join(path, "objects/info/alternates"), []byte(filepath.Join(lent, "objects")+"\n"), 0o644),
	)
	borrowed = []string{"objects"}
	for _, name := range FilterData() {
		if _, statErr := os.Stat(r.Lent(name)); statErr == nil {
			borrowed = append(borrowed, name)
			err = errors.Join(err, os.Symlink(filepath.Join(lent, name), filepath.Join(path, name)))
		}
	}
	return borrowed, err
}
