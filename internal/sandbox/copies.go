package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/sandbox/gitview"
)

// This file makes the hiding of a path in the user's checkout hold for the same path in every copy of it.

// HiddenPaths returns the absolute paths that every Box hides. In place of a folder in which the user allows
// something, it has the folder's other entries.
func (c *Confiner) HiddenPaths() []string { return slices.Clone(c.hiddenPaths()) }

func (c *Confiner) findHiddenPaths() (hidden []string) {
	if c.Kind() == Off {
		return nil
	}
	for _, r := range slices.Concat(c.hidden(), c.mixedFileRules()) {
		hidden = append(hidden, c.withoutAllowed(r.path)...)
	}
	return hidden
}

func (c *Confiner) withoutAllowed(path string) (hidden []string) {
	if c.allowsReading(path) {
		return nil
	}
	if !slices.ContainsFunc(c.settings.AllowRead, func(allowed string) bool { return paths.Within(path, resolve(allowed)) }) {
		return []string{path}
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		hidden = append(hidden, c.withoutAllowed(filepath.Join(path, entry.Name()))...)
	}
	return hidden
}

// Unallowed returns those of the secret files that the user has not allowed commands to read.
func (c *Confiner) Unallowed(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return c.Kind() == Off || c.allowsReading(resolve(file)) })
}

// CheckCredentials returns an error if commands that may write in root could read the home folder's credentials.
// Landlock cannot take a part out of a folder that it grants.
func (c *Confiner) CheckCredentials(root string) error {
	if c.Kind() != Landlock || !paths.Within(root, resolve(c.user.Home(""))) {
		return nil
	}
	for _, r := range c.hidden() {
		if r.why == whyCredentials && paths.Within(root, r.path) && hasContent(r.path) && !c.allowsReading(r.path) {
			return fmt.Errorf("commands could read %s, which %s: Landlock, the only sandbox here, cannot hide a part of the folder "+
				"that they work in. Start a run with --worktree, or in a folder that does not hold it", r.path, r.why)
		}
	}
	return nil
}

// hasContent reports whether there is anything but an empty folder at a path.
func hasContent(path string) bool {
	if !isDir(path) {
		return lookup.Exists(path)
	}
	entries, err := os.ReadDir(path)
	return err != nil || len(entries) > 0
}

// inCopy returns the place in the Area's Root of a path in the user's checkout. It reports false if there is no other.
func (a Area) inCopy(path string) (string, bool) {
	below, ok := paths.Below(a.Origin, path)
	return filepath.Join(a.Root, below), ok && below != "." && a.Root != a.Origin
}

// hiddenInCopies returns a rule for each hidden path of the user's checkout, in Root and in the repository's other checkouts.
func (b *Box) hiddenInCopies() (hidden rules) {
	c := b.confiner
	checkout := b.area.checkout()
	for _, r := range c.hidden() {
		below, ok := paths.Below(checkout, r.path)
		if !ok || below == "." || r.why == whyOwn || c.allowsReading(r.path) {
			continue
		}
		if path, ok := b.area.inCopy(r.path); ok {
			hidden = append(hidden, rule{path: path, access: noAccess, why: r.why, original: r.path})
		}
		for _, other := range gitview.OtherCheckouts(checkout) {
			// Those of runs are hidden whole.
			if !paths.Within(resolve(c.paths.State), other) {
				hidden = append(hidden, rule{path: filepath.Join(other, below), access: noAccess, why: r.why, original: r.path})
			}
		}
	}
	return hidden
}

// checkout returns the user's own folder.
func (a Area) checkout() string {
	if a.Origin != "" {
		return a.Origin
	}
	return a.Root
}

// coverInMounts stands something empty in for each hidden path that exists only once a Mount shows it.
func (b *Box) coverInMounts(l *layout) error {
	mounts := b.area.mountRules()
	for i, r := range l.rules {
		mount := mounts.find(r.path)
		if r.access != noAccess || r.original == "" || mount.source == "" || lookup.Exists(r.path) {
			continue
		}
		below, _ := paths.Below(mount.path, r.path)
		info, err := os.Stat(filepath.Join(mount.source, below))
		if err != nil {
			continue
		}
		empty := filepath.Join(b.folder.path, "empty-"+strconv.Itoa(i))
		if info.IsDir() {
			err = os.Mkdir(empty, 0o755)
		} else {
			err = os.WriteFile(empty, nil, 0o644)
		}
		if err != nil {
			return err
		}
		l.rules[i].access = readOnly
		l.rules[i].source = empty
	}
	return nil
}

func (a Area) mountRules() (rs rules) {
	for _, m := range a.Mounts {
		r := m.rule()
		if r.lasting && a.ReadOnly {
			r.access = readOnly
		}
		rs = append(rs, r)
	}
	return rs
}
