package scratch

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/files/stamp"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/git/workspace"
)

// Lend writes a file into the copy for this lease alone.
func (c *Copy) Lend(name, text string) error {
	root, err := os.OpenRoot(c.Folder)
	if err != nil {
		return err
	}
	defer root.Close()
	c.lease.lentFiles = append(c.lease.lentFiles, name)
	return root.WriteFile(name, []byte(text), 0o600)
}

// Harvest moves into a folder what commands have added to the copy, and its seeds, but for caches and build output.
// Without generated, it takes only packages and hidden folders, as the rest may have been built from this tree's code.
// The commands must have ended.
func (c *Copy) Harvest(into string, generated bool) (Layer, error) {
	l := c.lease
	layer := Layer{Folder: into, MadeAt: l.root}
	layer.Paths = slices.DeleteFunc(l.added("."), func(name string) bool {
		return !l.isWorthHarvesting(name, generated)
	})
	for _, name := range layer.Paths {
		target := filepath.Join(into, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return layer, err
		}
		if err := os.Rename(filepath.Join(l.folder, filepath.FromSlash(name)), target); err != nil {
			return layer, err
		}
	}
	return layer, nil
}

// isWorthHarvesting reports whether Harvest takes a path that commands have added.
func (l *lease) isWorthHarvesting(name string, generated bool) bool {
	if slices.Contains(l.lentFiles, name) {
		return false
	}
	kind := ecosystem.KindOf(os.DirFS(l.folder), name)
	if kind != install.Plain {
		return kind == install.Packages
	}
	isHidden := path.Base(name)[0] == '.'
	return generated || (isHidden && !workspace.LooksSecret(name))
}

// added returns the topmost paths below dir that the lease did not write, and the ignored files that were written over.
func (l *lease) added(dir string) (paths []string) {
	found, _ := deps.ListFolder(filepath.Join(l.folder, filepath.FromSlash(dir))) // a folder that was removed holds nothing
	for _, info := range found {
		name := path.Join(dir, info.Name())
		inSlot := l.contents.top + "/" + name
		switch it := l.mirror.named[inSlot]; {
		case name == ".git", l.contents.has(name):
			// It belongs to the tree.
		case slices.Contains(l.order.Seeds, name):
			paths = append(paths, name)
		case it != nil && info.IsDir():
			paths = append(paths, l.added(name)...)
		case it != nil && l.slot.ledger.lines[inSlot].stamp == stamp.Of(info):
			// The lease wrote it, and it is unchanged.
		default:
			paths = append(paths, name)
		}
	}
	return paths
}
