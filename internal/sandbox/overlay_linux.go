package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/sandbox/proc/reaper"
)

// opaqueMark on a folder of the upper layer hides what the lower one has there.
const opaqueMark = "user.overlay.opaque"

// prepareOverlay makes the folders that take an overlay's writes. The upper one lends its mode to the overlay's top.
func prepareOverlay(r rule) error {
	info, err := os.Stat(cmp.Or(r.source, r.path))
	if err != nil {
		return err
	}
	upper := filepath.Join(r.writes, reaper.UpperFolder)
	err = errors.Join(
		os.MkdirAll(upper, 0o700),
		os.Mkdir(filepath.Join(r.writes, reaper.WorkFolder), 0o700),
		os.Chmod(upper, info.Mode()&(fs.ModePerm|fs.ModeSticky)|0o700),
	)
	if !info.IsDir() {
		err = errors.Join(err, os.Mkdir(filepath.Join(r.writes, reaper.ParentFolder), 0o700))
	}
	for _, name := range r.without {
		hiding := filepath.Join(upper, name)
		err = errors.Join(err, os.Mkdir(hiding, 0o755), unix.Setxattr(hiding, opaqueMark, []byte("y"), 0))
	}
	return err
}

// writtenAt returns where an overlay keeps what commands wrote to a path that it covers.
func writtenAt(r rule, path string) string {
	top := r.path
	if ofFile := lookup.Exists(filepath.Join(r.writes, reaper.ParentFolder)); ofFile {
		top = filepath.Dir(top)
	}
	return filepath.Join(r.writes, reaper.UpperFolder, path[len(top):])
}

// probeOverlay finds out whether an overlay can be laid on dir, by mounting one. Kernels refuse for many reasons, such
// as a mount below the folder or a temp folder that is an overlay itself.
func (c *Confiner) probeOverlay(dir, parent string) (err error) {
	own, err := newFolder(c.user.Getenv("TMPDIR"))
	if err != nil {
		return err
	}
	defer func() { _ = own.remove() }() // a later sweep removes what is left
	writes := own.path
	if parent != "" {
		if writes, err = own.addAnnex(parent); err != nil {
			return err
		}
	}
	r := rule{path: dir, access: writable, overlaid: true, writes: filepath.Join(writes, "overlay"), without: []string{"probe"}}
	if err := prepareOverlay(r); err != nil {
		return err
	}
	jail, err := namespaceJail(rules{r}, false)
	if err != nil {
		return err
	}
	return jail.Try()
}
