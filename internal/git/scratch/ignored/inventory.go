package ignored

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/git/workspace"
)

// Limits on what is copied file by file. A folder beyond them is data, which is mounted or else left out.
const (
	maxFolderNames = 2000
	maxFolderSize  = 64 << 20
	maxFileSize    = 256 << 20
)

// Start is how a checkout's ignored files stood when the work began.
type Start struct {
	// Saved holds those whose content was recorded then.
	Saved []workspace.File
	// Listed names the others: files, and topmost folders ("dir/").
	Listed []string
	// During, if set, reports whether the work was under way at a time, and so may have made a change of that time.
	During func(time.Time) bool
}

// Inventory is what copies get beside their tree. Its paths are from the top of the checkout.
type Inventory struct {
	// Saved come from the record of the start, and Files from the checkout.
	Saved []workspace.File
	Files []string
	// Packages are installed dependencies, and Data other folders that are too large to copy.
	Packages, Data []string
	// Tainted holds those of Packages that the work has changed. Copies do not get them.
	Tainted []string
	LeftOut []LeftOut
	// Fingerprint changes with any of it.
	Fingerprint string
}

// Take is List, and also visits each file that comes along, for the Fingerprint and for what the work has changed.
func (r Rules) Take(start Start, mounts bool) *Inventory {
	t := r.list(start, mounts)
	t.checkChanges()
	return t.sorted()
}

// List decides which ignored files come along. Without mounts, a large folder comes along only if Keep names it.
func (r Rules) List(start Start, mounts bool) *Inventory { return r.list(start, mounts).sorted() }

func (r Rules) list(start Start, mounts bool) *inventoryBuilder {
	t := &inventoryBuilder{Rules: r, during: start.During, mounts: mounts, Inventory: &Inventory{}}
	for _, f := range start.Saved {
		if t.apply(r.rule(f.Path, false)) {
			t.Saved = append(t.Saved, f)
		}
	}
	for _, entry := range start.Listed {
		t.addListed(strings.TrimSuffix(entry, "/"))
	}
	t.Packages = slices.Compact(slices.Sorted(slices.Values(t.Packages)))
	t.Files = slices.DeleteFunc(t.Files, t.isSaved)
	return t
}

func (t *inventoryBuilder) sorted() *Inventory {
	slices.SortFunc(t.LeftOut, byPath)
	t.LeftOut = slices.Compact(t.LeftOut)
	return t.Inventory
}

type inventoryBuilder struct {
	Rules
	*Inventory
	during func(time.Time) bool
	mounts bool
}

// apply enters a decision under LeftOut or Packages if it belongs there. It reports whether the path is an ordinary one
// that the caller has still to add.
func (t *inventoryBuilder) apply(r decision) bool {
	switch {
	case r.why != "":
		t.LeftOut = append(t.LeftOut, LeftOut{r.subject, r.why})
	case r.kind == install.Packages:
		t.Packages = append(t.Packages, r.subject)
	}
	return r.comesAlong() && r.kind != install.Packages
}

func (t *inventoryBuilder) isSaved(name string) bool {
	return slices.ContainsFunc(t.Saved, func(f workspace.File) bool { return f.Path == name })
}

func (t *inventoryBuilder) addListed(name string) {
	info, err := os.Lstat(t.onDisk(name))
	if err != nil {
		return
	}
	if !t.apply(t.rule(name, info.IsDir())) {
		t.addKeptBelow(name)
		return
	}
	switch {
	case !info.IsDir() && info.Size() > maxFileSize && !t.keeps(name):
		t.LeftOut = append(t.LeftOut, LeftOut{name, Large})
	case !info.IsDir():
		t.Files = append(t.Files, name)
	case t.IsSmall(name):
		entries, _ := os.ReadDir(t.onDisk(name)) // the user's own tests could not read it either
		for _, entry := range entries {
			t.addListed(name + "/" + entry.Name())
		}
	case t.mounts || t.keeps(name):
		t.Data = append(t.Data, name)
	default:
		t.LeftOut = append(t.LeftOut, LeftOut{name, Large})
		t.addKeptBelow(name)
	}
}

// addKeptBelow adds what was asked for in a folder that is left out, unless the way to it is through a link.
func (t *inventoryBuilder) addKeptBelow(dir string) {
	for _, kept := range t.Keep {
		if rest, ok := paths.Below(dir, kept); !ok || rest == "." {
			continue
		}
		throughLink := slices.ContainsFunc(runner.Upwards(kept)[1:], func(above string) bool {
			info, err := os.Lstat(t.onDisk(above))
			return err != nil || !info.IsDir()
		})
		if !throughLink {
			t.addListed(kept)
		}
	}
}

// IsSmall reports whether a folder is quick to copy.
func (r Rules) IsSmall(dir string) bool {
	names := 0
	size := int64(0)
	_ = fs.WalkDir(os.DirFS(r.onDisk(dir)), ".", func(_ string, entry fs.DirEntry, err error) error { // what cannot be read has no size
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		names++
		if names > maxFolderNames || size > maxFolderSize {
			return fs.SkipAll
		}
		return nil
	})
	return names <= maxFolderNames && size <= maxFolderSize
}

// checkChanges makes the fingerprint, and sets aside what is no longer as it was at the start.
func (t *inventoryBuilder) checkChanges() {
	var sum fingerprint
	for _, f := range t.Saved {
		sum.add([]byte(f.Path + f.Mode + f.ID))
	}
	// changed adds a path to the fingerprint and, if the work has changed it, to LeftOut.
	changed := func(name string) bool {
		part, wasChanged := survey(t.onDisk(name), t.during)
		if wasChanged && !t.keeps(name) {
			t.LeftOut = append(t.LeftOut, LeftOut{name, Changed})
			sum.add([]byte(name))
			return true
		}
		sum.add(append(part[:], name...))
		return false
	}
	t.Files = slices.DeleteFunc(t.Files, changed)
	t.Data = slices.DeleteFunc(t.Data, changed)
	for _, name := range t.Packages {
		if changed(name) {
			t.Tainted = append(t.Tainted, name)
		}
	}
	t.Fingerprint = sum.String()
}
