package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"github.com/tenon/tenon/internal/files/lookup"
)

// Mount shows a folder at another path. Ask Confiner.CanOverlay before using one.
type Mount struct {
	Path, Source string
	Mode         MountMode
	// Without names folders directly in an Overlaid source that appear empty.
	Without []string
	// Layers, if set, is the folder that takes the writes to an Overlaid source, and that the Box leaves in place. Ask
	// Confiner.CanLayer before setting it.
	Layers string
}

// MountMode says what becomes of a write to a Mount.
type MountMode int

// The modes of a Mount.
const (
	// Sealed refuses it.
	Sealed MountMode = iota
	// Direct makes it in the source.
	Direct
	// Overlaid takes it, and throws it away with the Box unless the Mount has Layers.
	Overlaid
)

func (m Mount) rule() rule {
	r := rule{path: m.Path, source: m.Source, access: writable, overlaid: m.Mode == Overlaid, without: m.Without, writes: m.Layers, lasting: m.Layers != ""}
	if m.Mode == Sealed {
		r.access = readOnly
	}
	return r
}

// overlayProbes holds, for each folder and place of its writes, a function that says whether an overlay can be laid on it.
var overlayProbes sync.Map

// CanOverlay reports whether an Area may have Mounts of the folders, and of those below them.
func (c *Confiner) CanOverlay(dirs ...string) bool {
	if c.Kind() != Namespaces {
		return false
	}
	return !slices.ContainsFunc(dirs, func(dir string) bool { return !c.canOverlayInto(dir, "") })
}

// canOverlayInto takes the folder below which the writes are to go, or "" for a Box's own.
func (c *Confiner) canOverlayInto(dir, parent string) bool {
	stored, _ := overlayProbes.LoadOrStore([2]string{dir, parent}, sync.OnceValue(func() error { return c.probeOverlay(dir, parent) }))
	probe := stored.(func() error)
	return probe() == nil
}

// addDisposableFolders lets commands write in the home folder and the system's temp folders, to no lasting effect.
func (b *Box) addDisposableFolders(l *layout) error {
	c := b.confiner
	home := c.user.Home("")
	var overlays rules
	for _, dir := range []string{home, "/tmp", "/var/tmp"} {
		if dir == "" || !isDir(dir) {
			continue
		}
		dir = resolve(dir)
		if l.rules.find(dir).access == readOnly && dir != "/" && c.CanOverlay(dir) {
			overlays = append(overlays, rule{path: dir, access: writable, overlaid: true})
		}
	}
	for _, socket := range c.settings.AllowSockets {
		// No connection passes through an overlay.
		if path := resolve(socket); overlays.find(path).overlaid {
			overlays = append(overlays, rule{path: path, source: path})
		}
	}
	l.rules = append(overlays, l.rules...)
	if home == "" || runtime.GOOS == "windows" || l.rules.find(resolve(home)).access == writable {
		return nil
	}
	return b.addOwnHome(l, home)
}

// addOwnHome stands a folder of links in for the home folder, so that commands read the user's settings and write beside them.
func (b *Box) addOwnHome(l *layout, home string) error {
	own := filepath.Join(b.folder.path, "home")
	l.rules.add(writable, own)
	// Compilers cache by the paths of their sources, and the links would give each Box other paths.
	for _, tools := range b.confiner.toolchains {
		for name, folder := range tools.Folders {
			if path := filepath.Join(home, folder); l.getenv(name) == "" && lookup.Exists(path) {
				l.setenv(name + "=" + path)
			}
		}
	}
	l.setenv("HOME=" + own)
	return linkFolder(home, own, ".")
}

// linkFolder links to each entry of a folder, but enters those in which programs make folders of their own.
func linkFolder(home, own, dir string) error {
	err := os.Mkdir(filepath.Join(own, dir), 0o700)
	entries, _ := os.ReadDir(filepath.Join(home, dir)) // one that cannot be read has nothing to offer
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if slices.Contains([]string{".cache", ".config", ".local", ".local/share", ".local/state", "Library", "Library/Caches"}, name) {
			err = errors.Join(err, linkFolder(home, own, name))
		} else {
			err = errors.Join(err, os.Symlink(filepath.Join(home, name), filepath.Join(own, name)))
		}
	}
	return err
}

// addOverlayFolders gives each overlay the place where its writes go.
func (b *Box) addOverlayFolders(l *layout) error {
	for i, r := range l.rules {
		if !r.overlaid || r.lasting {
			continue
		}
		l.rules[i].writes = filepath.Join(b.folder.path, "overlay-"+strconv.Itoa(i))
		if err := prepareOverlay(l.rules[i]); err != nil {
			return err
		}
	}
	return nil
}
