package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/files/paths"
)

type access int

const (
	readOnly access = iota
	writable
	noAccess
)

// rule gives the access to a path and all beneath it. Its links are resolved.
type rule struct {
	path   string
	access access
	// source, if set, is shown at path in place of what is there. Only a level that isolates gets such rules.
	source string
	// why completes "hides PATH, which ...".
	why string
	// original, if set, is the path in the user's checkout of which this is the copy.
	original string
	// overlaid is set if writes go to the folder writes, and not to what is shown. Its folders in without appear empty.
	overlaid bool
	writes   string
	without  []string
	// protected marks the overlay of a Protected path, which may be a file.
	protected bool
	// lasting marks the overlay of a Mount with Layers.
	lasting bool
	// shared marks a writable folder that other programs use too. Commands cannot reach the sockets in it.
	shared bool
}

const (
	whyCredentials = "holds credentials"
	whySecret      = "is a file of secrets"
	whyOwn         = "is tenon's own"
	whyHideSetting = "the setting hide names"
)

func (r rule) denial() string {
	original := cmp.Or(r.original, r.path)
	fix := "--allow-read " + original
	if r.why == whySecret && isNamedEnv(original) {
		fix = "--env-file " + original + " (its variables) or " + fix
	}
	return "The sandbox hides " + r.path + ", which " + r.why + "; the user can allow it with " + fix + "."
}

// rules is a list that is read like mounts: the deepest rule wins, and of two for one path the later. All else is
// read-only.
type rules []rule

// find returns the rule that decides the access to a clean path. The zero rule is read-only.
func (rs rules) find(path string) (found rule) {
	for _, r := range rs {
		if len(r.path) >= len(found.path) && r.covers(path) {
			found = r
		}
	}
	return found
}

// covers reports whether a clean path is the rule's or lies below it. On macOS that ignores letter case, as the file
// system does, or ~/.SSH would get past the rule for ~/.ssh.
//
// A search asks this of every rule for every file, so most rules are turned down first by the one byte that follows
// their length.
func (r rule) covers(path string) bool {
	n := len(r.path)
	isRoot := n == 1
	if n > len(path) {
		return false
	}
	if n < len(path) && !isRoot && !os.IsPathSeparator(path[n]) {
		return false
	}
	return paths.Within(r.path, path)
}

func (rs *rules) add(a access, list ...string) {
	for _, path := range list {
		*rs = append(*rs, rule{path: resolve(path), access: a})
	}
}

// overlays returns the paths at which one is mounted.
func (rs rules) overlays() (mountPoints []string) {
	for _, r := range rs {
		if r.overlaid && !r.protected && !r.lasting { // those have the rights of the folder that they lie in
			mountPoints = append(mountPoints, r.path)
		}
	}
	return mountPoints
}

// reveal lifts the hiding of a path, and makes nothing writable that was not.
func (rs *rules) reveal(path string) {
	path = resolve(path)
	*rs = slices.DeleteFunc(*rs, func(r rule) bool { return r.access == noAccess && r.path == path })
	if rs.find(path).access == noAccess {
		rs.add(readOnly, path)
	}
}

// inOrder returns one rule for each path that exists, parents first, without those that change nothing.
func (rs rules) inOrder() (ordered rules) {
	sorted := slices.Clone(rs)
	slices.SortStableFunc(sorted, func(a, b rule) int { return strings.Compare(a.path, b.path) })
	for i, r := range sorted {
		overridden := i+1 < len(sorted) && sorted[i+1].path == r.path
		// A writable folder keeps its rule even inside another, since a mount point cannot be renamed.
		needsMount := r.source != "" || r.access == writable || paths.Within("/dev", r.path)
		needless := !needsMount && ordered.find(r.path).access == r.access
		if !overridden && !needless && lookup.Exists(cmp.Or(r.source, r.path)) {
			ordered = append(ordered, r)
		}
	}
	return ordered
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// hiddenEverywhere returns the rules that do not depend on an Area.
func (c *Confiner) hiddenEverywhere() (hidden []rule) {
	for _, path := range c.credentials() {
		if lookup.Exists(path) {
			hidden = append(hidden, rule{path: resolve(path), access: noAccess, why: whyCredentials})
		}
	}
	for _, path := range []string{c.paths.State, c.configFolder(), c.paths.ConfigFile} {
		if path != "" {
			hidden = append(hidden, rule{path: resolve(path), access: noAccess, why: whyOwn})
		}
	}
	for _, path := range c.settings.Hide {
		hidden = append(hidden, rule{path: resolve(path), access: noAccess, why: whyHideSetting})
	}
	return hidden
}

// configFolder returns the folder of config.toml if that is tenon's alone, and otherwise "".
func (c *Confiner) configFolder() string {
	if dir := filepath.Dir(c.paths.ConfigFile); filepath.Base(dir) == "tenon" {
		return dir
	}
	return ""
}

// Hides reports whether every Box keeps commands from a path, whose links must be resolved.
func (c *Confiner) Hides(path string) bool {
	return slices.ContainsFunc(c.hiddenPaths(), func(hidden string) bool { return paths.Within(hidden, path) })
}

func (c *Confiner) allowsReading(path string) bool { return leadsTo(c.settings.AllowRead, path) }

// leadsTo reports whether one of the listed paths, with its links followed, is the resolved one.
func leadsTo(list []string, resolved string) bool {
	return slices.ContainsFunc(list, func(path string) bool { return resolve(path) == resolved })
}

// areaRules returns what the settings and the Area say. It changes nothing on disk.
func (b *Box) areaRules() rules {
	c := b.confiner
	a := b.area
	rs := rules(slices.Clone(c.hidden()))
	// The folders of other Boxes are hidden. Landlock could do that only by hiding whatever else appears in the system's temp folder.
	if c.Kind() != Landlock {
		rs = append(rs, rule{path: filepath.Dir(b.folder.path), access: noAccess, why: whyOwn})
	}
	rs.add(writable, c.settings.AllowWrite...)
	if a.Origin != "" {
		rs.add(readOnly, a.Origin)
	}
	rs.add(writable, a.Writable...)
	rs.add(writable, a.Root, b.TempDir)
	if a.ReadOnly {
		rs.add(readOnly, a.Root)
	}
	rs = slices.Concat(rs, a.mountRules(), b.hiddenInCopies())
	if a.Keychain {
		rs.add(writable, c.user.Home("Library/Keychains"))
	}
	for _, path := range slices.Concat(a.Readable, c.settings.AllowRead, c.settings.AllowSockets, []string{b.folder.path}) {
		rs.reveal(path)
	}
	for _, path := range c.settings.AllowRead {
		if inCopy, ok := a.inCopy(resolve(path)); ok {
			rs.reveal(inCopy)
		}
	}
	return slices.Concat(rs, b.secretRules(), c.mixedFileRules(), b.gitLoginRules())
}
