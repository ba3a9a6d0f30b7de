package pack

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/tenon/tenon/internal/files/paths"
)

var errNotRestored = errors.New("the earlier package could not be put back")

// locate makes out absolute, with no link above it. nearby is the closest folder above it that exists.
func locate(out string) (target, nearby string, err error) {
	if target, err = filepath.Abs(out); err != nil {
		return "", "", err
	}
	for above := filepath.Dir(target); ; above = filepath.Dir(above) {
		if nearby, err = filepath.EvalSymlinks(above); err == nil {
			rest, err := filepath.Rel(above, target)
			return filepath.Join(nearby, rest), nearby, err
		}
		if !errors.Is(err, fs.ErrNotExist) || above == filepath.Dir(above) {
			return "", "", err
		}
	}
}

// checkReplaceable refuses a folder that holds anything but what an earlier package's manifests list.
func (p *Package) checkReplaceable(target string) error {
	switch info, err := os.Lstat(target); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		return errors.New("it is a file or a symlink, not an earlier package")
	}
	for _, s := range p.shards {
		for _, f := range s.files {
			if paths.Within(target, f.source) {
				return fmt.Errorf("it holds %s, one of the application's sources", p.app.shown(f.source))
			}
		}
	}
	listed := listedIn(target)
	return fs.WalkDir(os.DirFS(target), ".", func(name string, entry fs.DirEntry, err error) error {
		if kind, ok := listed[name]; err == nil && (!ok || kind != entry.Type()) {
			return fmt.Errorf("it holds %s, which is no part of an earlier package", name)
		}
		return err
	})
}

// listedIn gives the type of each file and folder of the package in dir. It has only "." if there is no package.
func listedIn(dir string) map[string]fs.FileMode {
	listed := map[string]fs.FileMode{".": fs.ModeDir}
	add := func(name string, kind fs.FileMode) {
		for name != "." {
			listed[name] = kind
			name = path.Dir(name)
			kind = fs.ModeDir
		}
	}
	var earlier Deployment
	if readYAML(filepath.Join(dir, DeploymentFile), &earlier) != nil || earlier.SchemaVersion != schemaVersion || earlier.PayloadLimitBytes == 0 {
		return listed
	}
	add(DeploymentFile, 0)
	for _, role := range Roles() {
		if m, err := ReadManifest(filepath.Join(dir, filepath.FromSlash(manifestPath(role)))); err == nil {
			add(manifestPath(role), 0)
			add(role, fs.ModeDir)
			for _, name := range m.Files {
				add(role+"/"+name, 0)
			}
		}
	}
	return listed
}

// swap moves what is at target to earlier, and staged to target.
func swap(staged, target, earlier string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	err := os.Rename(target, earlier)
	if errors.Is(err, fs.ErrNotExist) {
		return os.Rename(staged, target)
	}
	if err != nil {
		return fmt.Errorf("nothing was written, as the folder cannot be replaced: %w; name a new folder within it", err)
	}
	err = os.Rename(staged, target)
	if err != nil && os.Rename(earlier, target) != nil {
		return fmt.Errorf("%w, and %w; it is in %s", err, errNotRestored, earlier)
	}
	return err
}
